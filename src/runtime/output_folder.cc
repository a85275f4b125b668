#include "runtime/output_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <filesystem>

#include "kit/error.h"
#include "kit/output_folder.h"

namespace kit {
namespace {

// The old outputs wait in a folder whose name tells how far publishing has come.
constexpr const char* some_old = "some-old";  // The others are still in the user's folder.
constexpr const char* all_old = "all-old";    // Any output in the user's folder is a new one.
constexpr const char* replaced = "replaced";  // The new outputs are all in place.

constexpr const char* resume_link = "resume";  // Holds the key of a job that can be continued.

// Returns the outputs in order. Only names that a job could have written count: "mr-out-1.saved"
// and "mr-out-01" are the user's.
std::vector<std::string> outputs_in(const Folder& folder) {
  std::vector<int> numbers;
  for (const std::string& name : folder.names()) {
    int number = -1;
    std::from_chars(name.data() + (name.rfind('-') + 1), name.data() + name.size(), number);
    if (number >= 0 && name == output_name(number) && folder.type_of(name) != S_IFDIR) {
      numbers.push_back(number);
    }
  }
  std::ranges::sort(numbers);
  std::vector<std::string> names;
  std::ranges::transform(numbers, std::back_inserter(names), output_name);
  return names;
}

// Undoes publishing that stopped halfway. This too may be stopped, and then done again.
void restore_old_outputs(const Folder& user, const Folder& job) {
  if (user.has(output_name(0))) return;
  if (job.has(all_old)) {
    for (const std::string& name : outputs_in(user)) user.remove(name);
    job.move(all_old, job, some_old);
  }
  if (const auto old = job.find(some_old)) {
    auto names = outputs_in(*old);
    std::ranges::reverse(names);
    for (const std::string& name : names) old->move(name, user, name);
  }
}

void remove_job(const Folder& user, const Folder& job, const std::string& name) {
  restore_old_outputs(user, job);
  if (job.has(all_old)) job.move(all_old, job, replaced);
  if (job.read_link(resume_link)) job.remove(resume_link);  // Half a folder must not be resumed.
  user.remove_all(fmt::format("{}/{}", jobs_folder, name));
  unlinkat(user.descriptor(), jobs_folder, AT_REMOVEDIR);  // Only if it is empty.
}

[[noreturn]] void refuse_second_job() {
  fail("another coordinator or job is already running in {}",
       std::filesystem::current_path().string());
}

Folder claim_current_folder(const std::string& resume_key) {
  Folder user = Folder::current();
  if (access(".", W_OK) != 0) fail_to("write to", "the current folder");
  // Any other error means a file system without locks, where a job should still run.
  if (flock(user.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) refuse_second_job();
  if (const auto jobs = user.find(jobs_folder)) {
    for (const std::string& name : jobs->names()) {
      const auto job = jobs->find(name);
      if (!job || !is_unique_name(name)) continue;
      // Other hosts see the lock on a file, but not the lock on a folder.
      if (owner_of(job->open(alive_file, O_RDONLY)) == Owner::alive) refuse_second_job();
      const auto key = resume_key.empty() ? std::nullopt : job->read_link(resume_link);
      if (!key) {
        remove_job(user, *job, name);
      } else if (*key != resume_key) {
        fail(
            "cannot resume: the killed job had other inputs or another --reducers, or an input has "
            "changed. Give the same arguments, or remove {} to start again",
            jobs_folder);
      }
    }
    unlinkat(user.descriptor(), jobs_folder, AT_REMOVEDIR);  // A kill may have left it empty.
  }
  return user;
}

// Returns the name of the dead job that claim_current_folder has kept, or else a new name.
std::string choose_job_name(const Folder& jobs, const std::string& resume_key) {
  for (const std::string& name : jobs.names()) {
    const auto job = resume_key.empty() ? std::nullopt : jobs.find(name);
    if (job && is_unique_name(name) && job->read_link(resume_link) == resume_key) return name;
  }
  return unique_name();
}

// An AtomicFile leaves one when its process is killed.
std::vector<std::string> partial_files_in(const Folder& folder) {
  constexpr std::string_view prefix = ".mr-partial-";
  std::vector<std::string> names = folder.names();
  std::erase_if(names, [&](const std::string& name) {
    return !name.starts_with(prefix) || !is_unique_name(name.substr(prefix.size())) ||
           folder.type_of(name) != S_IFREG;
  });
  return names;
}

}  // namespace

OutputFolder::OutputFolder(const std::vector<std::string>& inputs, std::string resume_key)
    : resume_key_(std::move(resume_key)),
      folder_(claim_current_folder(resume_key_)),
      inputs_(inputs) {
  const auto partial_files = partial_files_in(folder_);
  inputs_.refuse_outputs(folder_, outputs_in(folder_));
  inputs_.refuse_outputs(folder_, partial_files);
  for (const std::string& name : partial_files) folder_.remove_all(name);
}

void OutputFolder::publish_one(const std::function<void(AtomicFile&)>& write) {
  std::optional<Folder> drafts;
  begin([&](const Folder& job) { drafts = job.make("drafts"); });
  const auto draft = fmt::format("{}/{}/drafts/{}", jobs_folder, job_name_, output_name(0));
  try {
    AtomicFile output(draft);
    write(output);
    output.commit();
  } catch (const std::system_error& error) {
    if (std::string_view(error.what()).find(draft) == std::string_view::npos) throw;
    throw std::system_error(error.code(), "cannot write " + output_name(0));  // The known name.
  }
  publish(drafts.value(), 1);
}

void OutputFolder::begin(const Step& prepare, const Step& now_and_then) {
  const std::lock_guard lock(mutex_);
  interrupts_.emplace(
      [this] {
        mutex_.lock();  // Never unlocked: nothing more may happen before the process ends.
        end();
      },
      [this, now_and_then] {
        const std::lock_guard lock(mutex_);
        if (job_ && now_and_then) now_and_then(*job_);
      });
  const Folder jobs = folder_.make(jobs_folder);
  job_name_ = choose_job_name(jobs, resume_key_);
  job_ = jobs.make(job_name_);
  // The workers of a killed coordinator watch the old file, so for them the job stays over.
  if (job_->has(alive_file)) job_->remove(alive_file);
  alive_ = job_->open(alive_file, O_RDWR | O_CREAT);
  if (!alive_) fail_to("write to", jobs_folder);
  lock_for_life(alive_);
  prepare(*job_);
  if (!resume_key_.empty()) job_->link(resume_link, resume_key_);
}

void OutputFolder::publish(const Folder& drafts, int count) {
  const std::lock_guard lock(mutex_);
  require_inputs_unchanged();
  for (int number = 0; number < count; ++number) {
    const std::string name = output_name(number);
    if (drafts.type_of(name) != S_IFREG) fail("the job ended before it had written {}", name);
    if (folder_.type_of(name) == S_IFDIR) fail("cannot replace {}: it is a folder", name);
  }

  const Folder& job = job_.value();
  // Once an output has left the work folder, the saved progress is no longer true.
  if (!resume_key_.empty()) job.remove(resume_link);
  const auto old = outputs_in(folder_);
  const bool one_rename = count == 1 && (old.empty() || old == std::vector{output_name(0)});
  if (!one_rename) {
    const Folder aside = job.make(some_old);
    for (const std::string& name : old) folder_.move(name, aside, name);
    job.move(some_old, job, all_old);
  }
  for (int number = count - 1; number >= 0; --number) {
    drafts.move(output_name(number), folder_, output_name(number));
  }
}

void OutputFolder::end() noexcept {
  const std::lock_guard lock(mutex_);
  if (!job_) return;
  alive_ = Descriptor();  // Workers learn that the job is over before their files vanish.
  try {
    remove_job(folder_, *job_, job_name_);
  } catch (...) {  // The folder stays, as it may hold old outputs. The next job tries again.
    std::fputs((printable(current_error()) + "\n").c_str(), stderr);
  }
  job_.reset();
}

void OutputFolder::remove_outputs() const {
  for (const std::string& name : outputs_in(folder_)) folder_.remove(name);
}

}  // namespace kit
