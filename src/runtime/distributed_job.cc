#include "runtime/distributed_job.h"

#include <fcntl.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "kit/error.h"
#include "kit/input_file.h"
#include "runtime/app_facts.h"
#include "runtime/crash_report.h"

namespace kit {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

std::optional<JoinedJob> find_within(Clock::duration patience) {
  const auto deadline = Clock::now() + patience;
  // Most waits are brief, so the pause starts short.
  for (auto pause = 500us;; pause = std::min<std::chrono::microseconds>(pause * 5 / 4, 20ms)) {
    auto job = JoinedJob::find();
    if (job || Clock::now() >= deadline) return job;
    std::this_thread::sleep_for(pause);
  }
}

// A job may continue another only if this text is the same for both.
std::string resume_key(const std::vector<std::string>& inputs, int reducers) {
  if (in_place()) fail("--resume needs the job's private folder: do not set MR_IN_PLACE");
  std::string facts;
  for (const std::string& input : inputs) {
    const FileVersion version = InputFile(input).version();
    facts += fmt::format("{}/{}/{}/{}/", input, version.inode, version.size, version.changed_at);
  }
  return fmt::format("{}-{:x}", reducers, std::hash<std::string>{}(facts));
}

}  // namespace

bool in_place() {
  const char* setting = std::getenv("MR_IN_PLACE");
  return setting != nullptr && std::string_view(setting) == "1";
}

HostedJob::HostedJob(const std::vector<std::string>& inputs, int reducers, bool resume)
    : inputs_(inputs),
      reducers_(reducers),
      output_(inputs, resume ? resume_key(inputs, reducers) : "") {
  require_same_in_every_process(inputs);
  if (in_place()) {
    output_.remove_outputs();
  } else {
    const auto prepare = [&](const Folder& job) {
      work_ = WorkFolder::find(job);  // There is one if the job is resumed.
      if (!work_) work_ = WorkFolder::make(job, inputs);
    };
    output_.begin(prepare, print_crash_notes);
  }
}

void HostedJob::finish(bool succeeded) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(finished_, true)) return;
  const auto give_up = [&] { work_ ? output_.end() : output_.remove_outputs(); };
  if (!succeeded) return give_up();
  try {
    if (!work_) return output_.require_inputs_unchanged();
    work_->require_links_intact(inputs_);
    output_.publish(work_->folder(), reducers_);
    output_.end();
  } catch (...) {
    give_up();
    throw;
  }
}

std::optional<JoinedJob> JoinedJob::find() {
  const auto jobs = Folder::current().find(jobs_folder);
  if (!jobs) return std::nullopt;
  for (const std::string& name : jobs->names()) {
    auto job = jobs->find(name);
    auto work = job ? WorkFolder::find(*job) : std::nullopt;
    if (!job || !work) continue;
    Descriptor alive = job->open(alive_file, O_RDONLY);
    if (owner_of(alive) == Owner::dead) continue;
    return JoinedJob(std::move(*job), std::move(alive), std::move(*work));
  }
  return std::nullopt;
}

std::optional<JoinedJob> JoinedJob::await(const std::function<bool()>& just_missed) {
  if (auto job = find_within(3s)) return job;
  if (just_missed()) return std::nullopt;
  std::fputs("waiting for a coordinator to start...\n", stderr);
  if (auto job = find_within(57s)) return job;
  fail("no coordinator came up within a minute: start one in this folder, without MR_IN_PLACE");
}

void JoinedJob::bring(const App& app) const {
  // A symbolic link holds a short text, appears whole, and only one process can create it.
  const std::string ours = identity_of(app);
  if (!job_.link("app", ours)) require_same_app(ours, job_.read_link("app").value_or(ours));
  if (may_open_files(app) && !job_.has("side-files-linked")) {
    work_.link_side_files();
    job_.open("side-files-linked", O_WRONLY | O_CREAT);
  }
  keep_crash_note(job_);
}

}  // namespace kit
