#ifndef TANDEM_C_RECORDING_H
#define TANDEM_C_RECORDING_H

// A part of <tandem/tandem.h>: recordings and replays.

// NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C.

/// Records a server or a client into a new file, until it is closed or released. With a null path it keeps the last
/// "keep_last_ms" in memory. The other options are those of RecorderOptions.
tandem_status tandem_recorder_create(tandem_context* context, tandem_handle endpoint, const char* path,
                                     const tandem_field* options, size_t option_count, tandem_handle* recorder);
/// Finishes the file, and gives any failure that stopped the recording.
tandem_status tandem_recorder_close(tandem_context* context, tandem_handle recorder);

/// An endpoint that plays a recording. With no schema it adopts the recording's. The options are those of
/// ReplayOptions.
tandem_status tandem_replay_create(tandem_context* context, tandem_handle schema, const tandem_field* options,
                                   size_t option_count, tandem_handle* replay);
tandem_status tandem_replay_open(tandem_context* context, tandem_handle replay, const char* path);
/// Opens a copy of what a recorder holds in memory.
tandem_status tandem_replay_open_recorder(tandem_context* context, tandem_handle replay, tandem_handle recorder);
/// Plays on, as far as the end. tandem_poll then gives what happened.
tandem_status tandem_replay_advance(tandem_context* context, tandem_handle replay, double seconds);
tandem_status tandem_replay_seek(tandem_context* context, tandem_handle replay, uint64_t tick);

// NOLINTEND(modernize-*,readability-identifier-naming)

#endif
