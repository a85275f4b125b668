#include "kit/groups.h"

#include <algorithm>

#include "kit/table/key_table.h"
#include "kit/table/small_string.h"
#include "kit/table/value_list.h"

namespace kit {

struct Groups::Table : KeyTable<SmallString, ValueList> {};

Groups::Groups(const App& app) : app_(app), table_(std::make_unique<Table>()) {}
Groups::~Groups() = default;

void Groups::operator()(std::string_view key, std::string_view value) {
  auto& group = table_->find_or_add(SmallString(key)).entry;
  group.value.add(app_, group.key, value);
}

void Groups::emit_combined(Emit emit) {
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
  auto groups = table_->entries();
  std::sort(groups.begin(), groups.end(), [](auto& a, auto& b) { return a.key < b.key; });
  for (const auto& [key, list] : groups) {
    ValueList::Reader values(list);
    emit(key, app_.reduce(key, values));
  }
  table_->clear();
}

}  // namespace kit
