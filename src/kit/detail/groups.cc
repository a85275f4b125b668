#include "kit/groups.h"

#include <algorithm>
#include <array>

#include "kit/table/key_table.h"
#include "kit/table/small_string.h"
#include "kit/table/value_list.h"

namespace kit {

// In a large table, looking up a rare key causes two cache misses. So pairs are collected in a
// batch, and the processor fetches the memory for all of them at the same time.
struct Groups::Table : KeyTable<SmallString, ValueList> {
  struct Pending {
    SmallString key;
    SmallString value;
    std::size_t hash;
  };

  void add(const App& app, SmallString& key, std::size_t hash, std::string_view value) {
    auto& group = find_or_add(key, hash).entry;
    group.value.add(app, group.key, value);
  }

  [[gnu::noinline]] void add_batch(const App& app) {
    const auto all = std::span(batch).first(std::exchange(batched, 0));
    for (const Pending& pending : all) prefetch_entry(pending.hash);
    for (Pending& pending : all) add(app, pending.key, pending.hash, pending.value);
  }

  std::array<Pending, 64> batch{};
  std::size_t batched = 0;
};

Groups::Groups(App app) : app_(std::move(app)), table_(std::make_unique<Table>()) {}
Groups::~Groups() = default;

void Groups::operator()(std::string_view key, std::string_view value) {
  SmallString small_key(key);
  const std::size_t hash = small_key.hash();
  constexpr std::size_t fits_in_cache = 1 << 15;
  if (table_->size() < fits_in_cache || value.size() > SmallString::inline_capacity)
    return table_->add(app_, small_key, hash, value);
  table_->prefetch_slot(hash);
  table_->batch[table_->batched] = {std::move(small_key), SmallString(value), hash};
  if (++table_->batched == table_->batch.size()) table_->add_batch(app_);
}

void Groups::emit_combined(Emit emit) {
  table_->add_batch(app_);
  for (const auto& [key, list] : table_->entries()) {
    ValueList::Reader values(list);
    if (app_.combine != nullptr) {
      emit(key, app_.combine(key, values));
    } else {
      for (const std::string_view value : values) emit(key, value);
    }
  }
  table_->clear();
}

void Groups::emit_reduced(Emit emit) {
  table_->add_batch(app_);
  auto groups = table_->entries();
  std::sort(groups.begin(), groups.end(), [](auto& a, auto& b) { return a.key < b.key; });
  for (const auto& [key, list] : groups) {
    ValueList::Reader values(list);
    emit(key, app_.reduce(key, values));
  }
  table_->clear();
}

}  // namespace kit
