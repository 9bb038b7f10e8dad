#pragma once

// Whole values, and edits of collections, in the bounded cereal archives.

#include <tandem/collection.hpp>

#include "wire/format.hpp"

namespace tandem::wire {

/// `stored` points to what Property::data() would.
void write_value(OutputArchive& out, const Format& format, const void* stored);
Property read_value(InputArchive& in, const Format& format);
/// A fixed-size value as it travels, for a tuple.
void read_words(InputArchive& in, const Format& format, Kind kind, Word* words);
Property value_of(const Format& format, Kind kind, const Word* words);

/// In a run of records, a fixed-size value is a few numbers: one for each word, or for each two that make 64 bits.
using Number = std::int64_t;
unsigned numbers_in(const Format& format);
void append_numbers(std::vector<Number>& numbers, const Format& format, const void* stored);
void words_of(const Format& format, const Number* numbers, Word* words);

/// Whether clients would get it as Property::zero().
bool is_zero(const Format& format, const void* stored);

/// `age` is how many ticks before its record the edit was made.
void write_edit(OutputArchive& out, const Format& format, const Edit& edit, Tick age);
std::pair<Edit, Tick> read_edit(InputArchive& in, const Format& format);

/// A byte that tells values apart, as clients get them. It reads a bounded part of a large one, chosen by `salt`.
/// `format` is null for a value that is already rounded.
std::uint8_t fingerprint(const Format* format, Kind kind, const void* stored, std::uint64_t salt);

}  // namespace tandem::wire
