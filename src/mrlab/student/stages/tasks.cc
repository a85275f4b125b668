// Checkpoints 1 and 2: the map task and the reduce task. They assume nothing about the names or the
// format of intermediate files.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <sstream>
#include <tuple>

#include "brief_main.h"
#include "kit/error.h"
#include "kit/ihash.h"
#include "kit/input_file.h"
#include "mr/worker.h"

namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using Pairs = std::vector<std::pair<std::string, std::string>>;
using Files = std::map<std::string, std::string>;

// The app emits what the test has listed for each input, and its reduce lists a key's values.
std::map<std::string, Pairs> listed;
Pairs map_calls;

std::string list_values(std::string_view /*key*/, kit::Values& values) {
  std::multiset<std::string> sorted;
  for (const std::string_view value : values) sorted.emplace(value);
  std::string list;
  for (const std::string& value : sorted) list += "<" + value + ">";
  return list;
}

void emit_listed(std::string_view name, std::string_view contents, kit::Emit emit) {
  map_calls.emplace_back(name, contents);
  // NOLINTNEXTLINE(performance-for-range-copy): what is emitted must be gone soon after.
  for (auto [key, value] : listed[std::string(name)]) emit(key, value);
}

const kit::App app{.map = emit_listed, .reduce = list_values};

std::multiset<std::string> lines_of(const std::string& text) {
  std::multiset<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);)
    lines.insert(stream.eof() ? line : line + "\n");
  return lines;
}

// A job in a folder of its own.
class Job : public testing::Test {
 protected:
  void SetUp() override {
    const fs::path folder = testing::UnitTest::GetInstance()->current_test_info()->name();
    fs::remove_all(folder);  // A debugger may run one check several times.
    fs::create_directory(folder);
    fs::current_path(folder);
    listed.clear();
    map_calls.clear();
  }
  void TearDown() override { fs::current_path(".."); }

  static std::string input_name(int map) { return "input-" + std::to_string(map); }

  void prepare(const std::vector<Pairs>& inputs, int reducers) {
    job_.maps = static_cast<int>(inputs.size());
    job_.reducers = reducers;
    for (int map = 0; map < job_.maps; ++map) {
      listed[input_name(map)] = inputs[map];
      std::ofstream(input_name(map)) << (inputs[map].empty() ? "" : "two\r\n\0lines"s);
    }
  }

  void run(mr::Task::Kind kind, int id) const {
    mr::Task task = job_;
    task.kind = kind;
    task.id = id;
    if (kind == mr::Task::Kind::map) task.file = input_name(id);
    (kind == mr::Task::Kind::map ? mr::run_map_task : mr::run_reduce_task)(app, task);
  }
  void map(int id) const { run(mr::Task::Kind::map, id); }
  void reduce(int id) const { run(mr::Task::Kind::reduce, id); }
  void map_all() const {
    for (int id = 0; id < job_.maps; ++id) map(id);
  }

  static Files new_files() {
    Files files;
    for (const auto& entry : fs::recursive_directory_iterator(".")) {
      const std::string name = entry.path().lexically_normal();
      if (entry.is_regular_file() && !listed.contains(name)) files[name] = kit::read_file(name);
    }
    return files;
  }

  // Runs every reduce task, and fails with `advice` unless the output is right.
  void reduce_all_and_check(const std::string& advice) const {
    std::map<std::string, std::vector<std::string>> groups;
    for (const auto& [name, pairs] : listed) {
      for (const auto& [key, value] : pairs) groups[key].push_back(value);
    }
    std::vector<std::string> expected(job_.reducers);
    for (const auto& [key, all] : groups) {
      kit::ValuesOf values(all);
      expected[kit::ihash(key) % job_.reducers] += key + " " + list_values(key, values) + "\n";
    }
    for (int id = 0; id < job_.reducers; ++id) {
      reduce(id);
      const std::string name = "mr-out-" + std::to_string(id);
      if (!fs::exists(name)) FAIL() << "Reduce task " << id << " wrote no " << name << " (rule 3).";
      if (const std::string found = kit::read_file(name);
          lines_of(found) != lines_of(expected[id])) {
        FAIL() << name << " is wrong. Its lines may be in any order.\n"
               << "expected: " << testing::PrintToString(expected[id].substr(0, 300)) << "\n"
               << "found:    " << testing::PrintToString(found.substr(0, 300)) << "\n"
               << advice;
      }
    }
  }

 private:
  mr::Task job_;
};

// With three reducers, each of them gets one of these keys.
const Pairs three_keys{{"a", "1"}, {"c", "2"}, {"g", "3"}};
static_assert((1 << kit::ihash("a") % 3 | 1 << kit::ihash("c") % 3 | 1 << kit::ihash("g") % 3) ==
              7);

using Stage1 = Job;

TEST_F(Stage1, map_is_called_once_on_the_whole_file) {
  prepare({three_keys}, 3);
  map(0);
  if (map_calls != Pairs{{"input-0", kit::read_file("input-0")}}) {
    FAIL() << "The app's map must get task.file and its bytes, unchanged (rule 1).\n"
           << "Its calls were: " << testing::PrintToString(map_calls);
  }
}

TEST_F(Stage1, the_pairs_are_left_in_files) {
  prepare({three_keys}, 3);
  map(0);
  const Files files = new_files();
  if (files.empty()) {
    FAIL() << "The map task left no file here (rule 2).\nDoes it commit each file that it writes?";
  }
  for (const auto& [name, contents] : files) {
    if (name.starts_with("mr-out-")) FAIL() << "Only output may be called " << name << " (rule 8).";
  }
}

TEST_F(Stage1, two_map_tasks_keep_their_files_apart) {
  prepare({three_keys, {{"a", "other"}}}, 3);
  map(0);
  const Files first = new_files();
  map(1);
  Files both = new_files();
  for (const auto& [name, contents] : first) {
    if (both[name] != contents) {
      FAIL() << "Map task 1 changed " << name << ", which map task 0 wrote.\n"
             << "The two may run at once. What tells their files apart?";
    }
  }
}

TEST_F(Stage1, an_empty_input_is_mapped_too) {
  prepare({{}}, 2);
  map(0);
  if (map_calls.size() != 1) FAIL() << "The app may emit pairs even for an empty file (rule 7).";
}

// Only if Task is still a message: a design may send something else.
template <class Task>
bool survives_being_sent() {
  if constexpr (kit::Message<Task>) {
    Task task;
    task.kind = Task::Kind::reduce;
    task.id = task.maps = task.reducers = 7;
    task.file = "name";
    const std::string bytes = kit::encode(task);
    const Task copy = kit::decode<Task>(msgpack::unpack(bytes.data(), bytes.size()).get());
    return std::tie(copy.kind, copy.id, copy.file, copy.maps, copy.reducers) ==
           std::tie(task.kind, task.id, task.file, task.maps, task.reducers);
  }
  return true;
}

TEST_F(Stage1, a_task_arrives_whole) {
  if (!survives_being_sent<mr::Task>()) {
    FAIL() << "A Task loses a member when it is sent. Is each in its MSGPACK_DEFINE_MAP, in rpc.h?";
  }
}

using Stage2 = Job;

TEST_F(Stage2, one_map_and_one_reduce) {
  prepare({{{"b", "1"}, {"a", "2"}, {"b", "3"}, {"b", "3"}}}, 1);
  map_all();
  reduce_all_and_check("Is reduce called once for each key, with all of its values?");
}

TEST_F(Stage2, twelve_maps_and_twelve_reduces) {
  std::vector<Pairs> inputs(12);
  for (int at = 0; at < 12 * 60; ++at) {
    inputs[at / 60].emplace_back("k" + std::to_string(at % 60), std::to_string(at / 60));
  }
  prepare(inputs, 12);
  map_all();
  reduce_all_and_check("Does reduce X read from every map, and only what was left for X (rule 2)?");
}

TEST_F(Stage2, reduce_tasks_with_no_keys) {
  prepare({{{"a", "1"}}, {}}, 4);
  map_all();
  reduce_all_and_check("A reduce task with no keys writes an empty file (rule 3).");
}

TEST_F(Stage2, keys_and_values_are_any_bytes) {
  prepare({{{"two words", "a\nb"}, {"", ""}, {"n\0l"s, "\xff"}, {"n\0m"s, " "}, {"k", ""}}}, 2);
  map_all();
  reduce_all_and_check("How does your file format mark where a key or a value ends (rule 7)?");
}

TEST_F(Stage2, any_task_can_run_twice) {
  prepare({three_keys, three_keys}, 3);
  map_all();
  map(0);
  reduce(1);
  reduce_all_and_check(
      "Map 0 and reduce 1 ran twice. Did that add to a file, or remove one (rule 9)?");
}

TEST_F(Stage2, output_is_replaced_and_never_rewritten) {
  prepare({three_keys}, 1);
  map_all();
  reduce(0);
  fs::create_hard_link("mr-out-0", "the-same-file");
  const auto long_ago = fs::last_write_time("the-same-file") - std::chrono::hours(1);
  fs::last_write_time("the-same-file", long_ago);
  reduce(0);
  if (fs::last_write_time("the-same-file") > long_ago) {
    FAIL()
        << "A second attempt wrote into mr-out-0 itself, where it can be seen half done (rule 8).";
  }
}

TEST_F(Stage2, a_missing_file_is_an_error) {
  prepare({three_keys, three_keys}, 1);
  map(0);
  try {
    reduce(0);
  } catch (...) {
    if (!fs::exists("mr-out-0")) return;
  }
  FAIL() << "Map task 1 left nothing, so reduce task 0 must throw and write no output (rule 11).";
}

}  // namespace

int main(int argc, char** argv) { return brief_main(argc, argv); }
