#include "sim/kernel/run.h"

#include <algorithm>

namespace sim {
namespace {

constexpr std::int64_t most_steps = 100'000;

}  // namespace

Run::Run(Zygote& zygote, const Record& reset)
    : zygote_(zygote),
      seeds_(Dice(reset.a).roll() + reset.b),
      mode_(Mode(reset.c)),
      agenda_(seeds_.roll(), reset.b),
      network_(agenda_, log_,
               [this](int process, const Record& record) { mail(process, record); }) {
  zygote.share_processor();
}

void Run::obey(const Record& command) {
  switch (command.kind) {
    case Kind::file:
      return Folder::write(command.name, command.data);
    case Kind::start:
      return start(command.data);
    case Kind::kill:
      return end(processes_.at(command.a));
    case Kind::resume:
      return resume(processes_.at(command.a), command.b, Verdict(command.c));
    case Kind::deliver:
      return network_.carry(command.a, command.b != 0, command.data);
    case Kind::watch:
      processes_.at(command.a).watched.insert(command.b);
      return;
    case Kind::jump:
      return agenda_.move_to(agenda_.now() + command.a);
    case Kind::advance:
      stops_ = command.b;
      slow_idlers_ = command.c != 0;
      return advance(command.a);
    default:
      throw std::runtime_error("an unknown command");
  }
}

std::string Run::report() {
  stopped_ = false;
  for (const Process& process : processes_) {
    network_.log_polls(process.number);
    if (!process.child || (process.spun == 0 && process.site.empty())) continue;
    log_.add_aside({.time = agenda_.now(),
                    .kind = "status",
                    .process = process.number,
                    .size = process.spun,
                    .site = process.site});
  }
  return log_.take(agenda_.now());
}

void Run::start(std::string_view environment) {
  const int number = static_cast<int>(processes_.size());
  const auto seed = static_cast<std::int64_t>(seeds_.roll());
  const Record fork{Kind::fork, number, seed, std::int64_t(mode_), "job", environment};
  processes_.push_back({number, std::make_unique<Child>(zygote_, fork)});
  processes_.back().wake_at = agenda_.now() + agenda_.duration();
}

void Run::advance(Nanos until) {
  while (!stopped_) {
    Process* first = nullptr;
    Nanos first_time = agenda_.next();
    Nanos second_time = until;
    for (Process& process : processes_) {
      second_time = std::min(second_time, std::max(first_time, process.wake_at));
      if (process.wake_at < first_time) {
        first = &process;
        first_time = process.wake_at;
      }
    }
    agenda_.move_to(std::min(first_time, until));
    if (first_time > until) return;
    if (first == nullptr) {
      agenda_.run_next();
    } else {
      give_turn(*first, second_time);
    }
  }
}

// Until `horizon` nobody else has anything to do, so the process may move the clock by itself.
void Run::give_turn(Process& process, Nanos horizon) {
  process.mail.add({Kind::run, agenda_.now(), horizon, slow_idlers_ ? 1 : 0});
  const bool alive = process.child->run(process.mail, posts_);
  process.wake_at = agenda_.now();
  if (std::string text = zygote_.take_printed(process.child->printed); !text.empty()) {
    log_.add_aside(
        {.time = agenda_.now(), .kind = "print", .process = process.number, .data = text});
  }
  if (const auto op = std::exchange(process.output_changed_by, {})) {
    look_at_outputs(process, *op == Op::create || *op == Op::write);
  }
  for (Record post; process.child && posts_.take(post);) take_post(process, post);
  if (alive) return;
  if (const auto [kind, text] = process.child->trouble; !kind.empty()) {
    take_post(process, {.kind = Kind::trouble, .name = kind, .data = text});
  }
  end(process);
}

void Run::take_post(Process& process, const Record& post) {
  switch (post.kind) {
    case Kind::now:
      return agenda_.move_to(std::min(post.a, never / 2));
    case Kind::step:
      return reach(process, post);
    case Kind::site:
      process.site = post.data;
      return;
    case Kind::listen:
      return network_.listen({process.number, post.a}, post.name);
    case Kind::connect:
      return network_.connect({process.number, post.a}, post.name, post.data);
    case Kind::send:
      stopped_ |= network_.send(process.number, post, stops_);
      return;
    case Kind::close:
      return network_.close(process.number, post.a);
    case Kind::yield:
      process.wake_at = post.a;
      process.spun = post.b;
      return;
    default:  // Trouble, or a process that has written over its own batch.
      for (const std::string_view kind : {"limit", "loop", "unsupported"}) {
        if (post.name != kind) continue;
        log_.add({.time = agenda_.now(),
                  .kind = kind,
                  .process = process.number,
                  .name = std::string(post.data),
                  .site = process.site});
      }
      end(process);
  }
}

void Run::reach(Process& process, const Record& step) {
  if (step.b < 0 || step.b >= std::ssize(op_names) || process.steps == most_steps) {
    return take_post(process, {.kind = Kind::trouble, .name = "limit", .data = "100,000 steps"});
  }
  const Op op = Op(step.b);
  const std::int64_t number = process.steps++;
  const bool changes_files = op >= Op::create && op != Op::renamed;
  const bool concerns_output =
      changes_files && (folder_.concerns_output(step.name, op == Op::write ? step.c : -1) ||
                        folder_.concerns_output(step.data, -1));
  process.waiting[number] = {step.a, op, concerns_output, agenda_.duration()};

  const bool waits = stops_at(op) || process.watched.contains(number);
  network_.log_polls(process.number);
  log_.add({agenda_.now(), op_names[step.b], process.number, number, std::string(step.name),
            op == Op::write ? 0 : step.c, std::string(step.data), waits, process.site});
  stopped_ |= waits;
  if (!waits) resume(process, number, Verdict::go);
}

void Run::resume(Process& process, std::int64_t number, Verdict verdict) {
  const Step step = process.waiting.at(number);
  process.waiting.erase(number);
  const Record word{Kind::resume, step.thread, 0, std::int64_t(verdict)};
  agenda_.at(agenda_.now() + step.duration, [this, step, word, to = process.number] {
    if (step.concerns_output) processes_[to].output_changed_by = step.op;
    mail(to, word);
  });
}

void Run::mail(int process, const Record& record) {
  Process& to = processes_[process];
  if (!to.child) return;
  to.mail.add(record);
  to.wake_at = agenda_.now();
}

void Run::end(Process& process) {
  if (!process.child) return;
  const int status = std::exchange(process.child, nullptr)->end();
  process.wake_at = never;
  network_.log_polls(process.number);
  look_at_outputs(process, false);
  network_.close(process.number);
  log_.add({.time = agenda_.now(),
            .kind = "exit",
            .process = process.number,
            .number = status,
            .site = process.site});
  stopped_ = true;
}

void Run::look_at_outputs(const Process& process, bool in_place) {
  const Event change{agenda_.now(), "output", process.number, in_place ? 1 : 0};
  if (folder_.log_outputs(log_, change) && stops_at(Stop::output)) stopped_ = true;
}

}  // namespace sim
