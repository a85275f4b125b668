// Gives a coordinator and its workers a folder of their own to work in. Whatever they write there
// cannot harm another job or the user's files, and the outputs appear only when all are complete.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "kit/app.h"
#include "runtime/output_folder.h"
#include "runtime/work_folder.h"

namespace kit {

// Whether MR_IN_PLACE=1 is set. The job then works in the user's folder itself, where its
// intermediate files can be watched, and nothing protects the old outputs.
bool in_place();

// The coordinator's side.
class HostedJob {
 public:
  // Claims the current folder, and prepares the work folder. Throws as OutputFolder does.
  // With `resume`, it takes over the work folder of a killed job that had `resume` too.
  HostedJob(const std::vector<std::string>& inputs, int reducers, bool resume = false);

  // Returns nothing if the job works in place.
  const std::optional<WorkFolder>& work() const { return work_; }

  // Publishes the outputs if the job `succeeded`, and removes the private folder. Throws if they
  // cannot be published. Any thread may call this; only the first call does anything.
  void finish(bool succeeded);

 private:
  std::vector<std::string> inputs_;
  int reducers_;
  OutputFolder output_;
  std::optional<WorkFolder> work_;
  std::recursive_mutex mutex_;
  bool finished_ = false;
};

// A worker's side.
class JoinedJob {
 public:
  // Returns the job that is running in the current folder, if there is one.
  static std::optional<JoinedJob> find();

  // Waits for a job, and throws after a minute. Returns nothing if none starts within three
  // seconds and `just_missed` says that one has just ended.
  static std::optional<JoinedJob> await(const std::function<bool()>& just_missed);

  // The first worker decides the job's app. Throws if `app` or its settings differ from that.
  void bring(const App& app) const;

  const WorkFolder& work() const { return work_; }
  bool is_over() const { return owner_of(alive_) == Owner::dead; }

 private:
  JoinedJob(Folder job, Descriptor alive, WorkFolder work)
      : job_(std::move(job)), alive_(std::move(alive)), work_(std::move(work)) {}

  Folder job_;
  Descriptor alive_;
  WorkFolder work_;
};

}  // namespace kit
