#include "kit/table/value_list.h"

#include <algorithm>
#include <utility>

#include "kit/detail/varint.h"

namespace kit {
namespace {

void append_run(std::string& runs, Values::Run run) {
  append_varint(runs, run.times);
  append_varint(runs, run.value.size());
  runs += run.value;
}

}  // namespace

void ValueList::merge(const App& app, const SmallString& key, const ValueList& other) {
  Reader reader(other);
  if (other.times_ > 0 && (times_ == 0 || repeated_ == other.repeated_)) {
    repeated_ = other.repeated_;
    times_ += reader.next_run().times;
  }
  for (auto run = reader.next_run(); run.times > 0; run = reader.next_run()) add_run(app, key, run);
}

void ValueList::add_run(const App& app, const SmallString& key, Values::Run run) {
  if (!others_) others_ = std::make_unique<Others>();
  append_run(others_->runs, run);
  if (app.combine == nullptr || others_->runs.size() < others_->combine_at) return;

  Reader all(*this);
  const std::string combined = app.combine(key, all);
  times_ = 0;
  others_->runs.clear();
  append_run(others_->runs, {combined, 1});
  others_->combine_at = std::max(others_->combine_at, 2 * others_->runs.size());
}

ValueList::Reader::Reader(const ValueList& list)
    : first_{{reinterpret_cast<const char*>(&list.repeated_), list.repeated_ >> 56}, list.times_} {
  if (list.others_) rest_ = list.others_->runs;
}

Values::Run ValueList::Reader::next_run() {
  if (first_.times > 0) return std::exchange(first_, {});
  const std::uint64_t times = take_varint(rest_).value_or(0);
  const std::string_view value = rest_.substr(0, take_varint(rest_).value_or(0));
  rest_.remove_prefix(value.size());
  return {value, times};
}

}  // namespace kit
