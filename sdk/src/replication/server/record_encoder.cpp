#include "replication/server/record_encoder.hpp"

#include "replication/server/prefetch.hpp"

namespace tandem::replication {
namespace {

using Form = RecordDraft::Form;

// A run cannot be split between packets. Three of this size fill one.
constexpr std::size_t usual_run_bytes = wire::max_item_size / 3;

std::uint32_t wire_index(const RecordEncoder::Request& request, unsigned number) {
  return wire_page(request.space, request.page) * page_size + number;
}

wire::RunWriter::Base choose_base(const RecordDraft& draft, const wire::RecordParts* previous, const KeptSpawns* kept) {
  wire::RunWriter::Base base;
  std::size_t bits = draft.bits;
  if (previous != nullptr && previous->shape == draft.parts.shape) {
    const std::size_t like_previous = wire::RunWriter::bits_of(draft.parts.numbers, previous->numbers.data(), bits);
    if (like_previous < bits) base = {previous, {}};
    bits = std::min(bits, like_previous);
  }
  if (const auto slot = kept != nullptr ? kept->best_base(draft.parts, bits) : std::nullopt)
    base = {&(*kept)[*slot], slot};
  return base;
}

}  // namespace

void RecordEncoder::begin_tick() {
  drafts_.begin_tick();
  cache_.clear(history_.pages());
  std::erase_if(oversized_, [](const auto& entry) { return entry.second.record.expired(); });
}

const Records& RecordEncoder::encode(const ReplicationState& state, const Request& request, KeptSpawns* kept) {
  if (kept != nullptr && (request.since == 0 ? !kept->has_room(count_of(request.indexes), history_.now())
                                             : request.may_move == 0 || !kept->has_any_of(request.since)))
    kept = nullptr;
  const bool is_cached = kept == nullptr && request.space == IndexSpace::shared && !itemizer_.is_on();
  const auto matches = [&](const Request& other) { return other == request; };
  if (const Records* cached = is_cached ? cache_.find(request.page, matches) : nullptr) return *cached;

  records_.bytes.clear();
  records_.items.clear();
  draft_all(state, request);
  write_list(wire::ItemKind::left_list, drafted_as(Form::left), 0);
  write_list(wire::ItemKind::destroyed_list, drafted_as(Form::destroyed), age_of(request));
  write_plain(request);
  IndexMask to_pack = drafted_as(Form::packed);
  if (kept != nullptr && request.since != 0) to_pack &= ~write_moves(state, request, *kept);
  while (to_pack != 0) to_pack &= ~write_run(state, request, to_pack, request.since == 0 ? kept : nullptr);

  if (auto* entry = is_cached ? cache_.add(request.page) : nullptr) {
    entry->request = request;
    entry->encoding = records_;
  }
  return records_;
}

void RecordEncoder::draft_all(const ReplicationState& state, const Request& request) {
  if (itemizer_.is_on()) drafts_.clear();  // It counts as it drafts.
  drafts_.reserve(count_of(request.indexes));
  Prefetch::values(history_, [&](auto visit) {
    if (request.space == IndexSpace::shared) return;
    for_each_index(request.page, request.indexes, [&](std::uint32_t number) {
      if (state.per_client()[number].slot != none) visit(state.per_client()[number].slot);
    });
  });
  by_form_ = {};
  records_.with_tuples = 0;
  for_each_index(request.page, request.indexes, [&](std::uint32_t number) {
    const RecordSource source = state.source({request.space, number});
    const auto [draft, is_new] =
        drafts_.find_or_add({source.life, request.since, source.audience_mask, request.is_tentative});
    if (is_new) writer_.draft(draft, source, history_.now(), request.since, request.is_tentative);
    drafted_[number % page_size] = &draft;
    by_form_[static_cast<std::size_t>(draft.form)] |= bit_of(number);
    records_.with_tuples |= draft.binds ? bit_of(number) : 0;
  });
  records_.oversized = drafted_as(Form::oversized);
}

void RecordEncoder::write_list(wire::ItemKind kind, IndexMask indexes, Tick age) {
  if (indexes == 0) return;
  std::array<EntityId, page_size> ids;
  auto end = ids.begin();  // NOLINT(readability-qualified-auto): not a pointer everywhere
  for_each_index(0, indexes, [&](unsigned number) { *end++ = drafted_[number]->parts.id; });
  std::sort(ids.begin(), end);
  wire::RunWriter list(records_.bytes, kind, age);
  list.put_list({ids.begin(), std::unique(ids.begin(), end)});
  list.finish();
  records_.items.push_back({records_.bytes.size(), indexes, 0});
}

void RecordEncoder::write_plain(const Request& request) {
  for_each_index(0, drafted_as(Form::plain), [&](unsigned number) {
    const RecordDraft& draft = *drafted_[number];
    records_.bytes.append(draft.bytes, 0, draft.index_at);
    if (draft.binds) out_.write_varint(wire_index(request, number));
    records_.bytes.append(draft.bytes, draft.index_at);
    records_.items.push_back({records_.bytes.size(), bit_of(number), 0});
  });
}

// Gives the indexes that it has written.
IndexMask RecordEncoder::write_moves(const ReplicationState& state, const Request& request, const KeptSpawns& kept) {
  std::optional<wire::RunWriter> moves;
  IndexMask written = 0;
  for_each_index(0, request.may_move & drafted_as(Form::packed), [&](unsigned number) {
    const RecordDraft& draft = *drafted_[number];
    const auto slot = draft.only_tuple ? kept.find(draft.parts.id, request.since) : std::nullopt;
    if (!slot) return;
    const std::size_t bytes = wire::RunWriter::bits_of(draft.parts.numbers, kept[*slot].numbers.data()) / 8;
    if ((moves ? moves->size() : 0) + bytes + wire::RunWriter::most_overhead > wire::max_item_size) return;
    if (!moves) moves.emplace(records_.bytes, wire::ItemKind::moves, age_of(request));
    moves->put_move(*slot, draft.parts.numbers, kept[*slot]);
    if (itemizer_.is_on()) itemize(state, request, number, &kept[*slot]);
    written |= bit_of(number);
  });
  if (!moves) return 0;
  moves->finish();
  records_.items.push_back({records_.bytes.size(), written, 0});
  return written;
}

// Packs the lowest of the indexes, and gives those.
IndexMask RecordEncoder::write_run(const ReplicationState& state, const Request& request, IndexMask indexes,
                                   KeptSpawns* kept) {
  wire::RunWriter run(records_.bytes, wire::ItemKind::packed, age_of(request));
  run.put_first_slot(kept != nullptr ? std::optional(kept->begin_run(history_.now())) : std::nullopt);
  Records::Item item{};
  for (const wire::RecordParts* previous = nullptr; indexes != 0; indexes &= indexes - 1) {
    const auto number = static_cast<unsigned>(std::countr_zero(indexes));
    const RecordDraft& draft = *drafted_[number];
    if (previous != nullptr && run.size() + draft.bits / 8 + draft.bytes.size() > usual_run_bytes) break;
    const wire::RunWriter::Base base = choose_base(draft, previous, kept);
    run.put_record(draft.parts, draft.binds ? std::optional(wire_index(request, number)) : std::nullopt, draft.bytes,
                   base);
    if (itemizer_.is_on()) itemize(state, request, number, base.parts);
    if (kept != nullptr) item.kept |= kept->keep(draft.parts);
    item.indexes |= bit_of(number);
    previous = &draft.parts;
  }
  run.finish();
  item.end = records_.bytes.size();
  records_.items.push_back(item);
  return item.indexes;
}

void RecordEncoder::itemize(const ReplicationState& state, const Request& request, unsigned number,
                            const wire::RecordParts* base) {
  const RecordDraft& draft = *drafted_[number];
  const auto net_index = static_cast<std::uint32_t>(request.page * page_size + number);
  const Entity& entity = *state.source({request.space, net_index}).entity;
  for (std::size_t i = 0; i < draft.properties.size(); ++i) {
    const std::size_t bits = wire::RunWriter::bits_of(draft.parts.numbers[i], base != nullptr ? base->numbers[i] : 0);
    itemizer_.add(entity, draft.properties[i], static_cast<double>(bits) / 8);
  }
}

std::shared_ptr<const std::string> RecordEncoder::oversized_record(const RecordSource& source, Tick since,
                                                                   std::size_t most_bytes) {
  // A whole entity names no tick, so its bytes serve later clients too, for as long as it stays the same.
  Oversized& known = oversized_[{source.life, since, source.audience_mask}];
  const Tick valid_from = since == 0 && source.slot != none ? history_.changed_at(source.slot) : history_.now();
  auto record = known.made_at >= valid_from && !itemizer_.is_on() ? known.record.lock() : nullptr;
  if (record) return record->size() <= most_bytes ? record : nullptr;
  std::string bytes;
  OutputArchive archive(bytes);
  if (!writer_.write(archive, source, {history_.now(), since, most_bytes})) return nullptr;
  known = {record = std::make_shared<const std::string>(std::move(bytes)), history_.now()};
  return record;
}

}  // namespace tandem::replication
