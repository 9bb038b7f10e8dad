#ifndef TANDEM_TANDEM_H
#define TANDEM_TANDEM_H

// Tandem for C99, and for any language that can call C. Each call does what its C++ namesake does.
//
// - A context owns all that is made with it, and belongs to one thread at a time. It is the only pointer; everything
//   else is a number that is never reused, so a stale or foreign one gives an error.
// - A call gives TANDEM_OK or an error, which tandem_last_error explains. Results go to the last parameters.
// - A pointer may be null only where its comment says so, or when its count is 0. Names and text are UTF-8.
// - Tandem copies what it is given. What it points to lasts until that endpoint's next tandem_poll, or its release.
// - Zero every struct before filling it in: zero is each member's default.
// - Further options, and statistics, are tandem_fields. Each has the name of its C++ member, with `_ms` added for a
//   duration. An unknown name is an error that lists the known ones.

// NOLINTBEGIN(modernize-*): this is C.
#include <stddef.h>
#include <stdint.h>
// NOLINTEND(modernize-*)

#ifdef __cplusplus
extern "C" {
#endif
#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility push(default)
#endif

#include <tandem/c/core.h>
#include <tandem/c/motion.h>
#include <tandem/c/recording.h>
#include <tandem/c/server.h>

#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif

#endif
