// Keeps the mr-out-X files in the user's folder the complete result of exactly one job.
//
// A job writes its outputs in a private folder, .mr-jobs/RANDOM-NAME. When all are there, it moves
// the old outputs out, mr-out-0 first, and then the new ones in, mr-out-0 last. So old and new
// files are never mixed, and the set is complete whenever mr-out-0 exists. If the job is killed
// between those moves, the next job in this folder puts the old outputs back.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "kit/atomic_file.h"
#include "runtime/folder.h"
#include "runtime/inputs.h"
#include "runtime/interrupts.h"

namespace kit {

inline constexpr const char* jobs_folder = ".mr-jobs";
inline constexpr const char* alive_file = "alive";  // In the private folder. Its job locks it.

// A job's claim on the current folder, which lasts as long as this object or its process.
class OutputFolder {
 public:
  // Cleans up after jobs that died here. Throws if another job is running here, an input cannot be
  // read, or an input is an output that this job would replace.
  //
  // With a `resume_key`, a dead job that had the same key is kept, and `begin` takes over its
  // private folder. It throws if a dead job had another key, so that a slip of the user's loses no
  // work.
  explicit OutputFolder(const std::vector<std::string>& inputs, std::string resume_key = "");
  ~OutputFolder() { end(); }

  // The whole of the rest, for a job with one output: lets `write` fill mr-out-0, and publishes it.
  void publish_one(const std::function<void(AtomicFile&)>& write);

  // Makes the private folder, and lets `prepare` fill it. From now on, Ctrl-C removes it. Another
  // thread calls `now_and_then` with it until the job ends.
  using Step = std::function<void(const Folder& job)>;
  void begin(const Step& prepare, const Step& now_and_then = {});

  // Replaces the old outputs with the first `count` in `drafts`, which is in the private folder.
  // Throws, and keeps the old outputs, if one is missing or an input has changed.
  void publish(const Folder& drafts, int count);

  // Removes the private folder, if there is one.
  void end() noexcept;

  // For a job that works in the user's folder itself.
  void remove_outputs() const;
  void require_inputs_unchanged() const { inputs_.require_unchanged(folder_); }

 private:
  std::string resume_key_;
  Folder folder_;
  Inputs inputs_;

  std::recursive_mutex mutex_;  // So that Ctrl-C waits for a step that has begun.
  std::string job_name_;
  std::optional<Folder> job_;
  Descriptor alive_;
  std::optional<Interrupts> interrupts_;  // Last, as its thread uses the other members.
};

}  // namespace kit
