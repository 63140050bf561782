// The one thread pool. Standard threads, because OpenMP clashes with PyTorch's copy and hangs after
// fork.
#include "popgeom/job.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>
#include <vector>

#include "core/check.hpp"
#include "core/system.hpp"
#include "linalg/blas_threads.hpp"

namespace popgeom {
namespace {

using Clock = std::chrono::steady_clock;
constexpr auto kReportInterval = std::chrono::milliseconds(50);
// Iterative solvers start a loop every millisecond, and waking a sleeping thread costs a tenth of
// that.
constexpr auto kSpinTime = std::chrono::microseconds(300);
constexpr int kMaxThreads = 4096;

thread_local bool inside_loop = false;

template <class Condition>
void spin_until(const Condition& condition) {
  const auto deadline = Clock::now() + kSpinTime;
  while (!condition() && Clock::now() < deadline) std::this_thread::yield();
}

}  // namespace

class Job::Pool {
 public:
  Pool(int threads, ProgressCallback progress)
      : threads_(threads), progress_(std::move(progress)) {}
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  ~Pool() { close(); }

  void close() {
    {
      const std::scoped_lock lock(mutex_);
      closing_ = true;
      ++generation_;
    }
    wake_.notify_all();
    for (auto& worker : workers_) worker.join();
    workers_.clear();
    serial_blas_.reset();
    failure_ = nullptr;
  }

  int threads() const { return threads_; }
  void add_progress(double share) {
    // libc++ 16 has no += for an atomic double.
    for (double seen = done_; !done_.compare_exchange_weak(seen, seen + share);) {
    }
  }

  void checkpoint() {
    if (failed_) {
      const std::scoped_lock lock(mutex_);
      std::rethrow_exception(failure_);
    }
    report();
  }

  void run(Index count, const std::function<void(Index)>& task) {
    if (inside_loop || threads_ == 1 || count <= 1) {
      for (Index i = 0; i < count; ++i) {
        checkpoint();
        task(i);
      }
      return;
    }
    start_workers(std::min<Index>(threads_, count) - 1);
    {
      const std::scoped_lock lock(mutex_);
      task_ = &task;
      count_ = count;
      next_ = 0;
      ++generation_;
    }
    wake_.notify_all();
    drain(task);
    wait_for_workers();
    if (failed_.exchange(false)) std::rethrow_exception(failure_);
  }

 private:
  void start_workers(Index count) {
    try {
      while (!refused_ && std::ssize(workers_) < count) workers_.emplace_back([this] { serve(); });
    } catch (const std::system_error&) {
      refused_ = true;  // The system allows no more threads, so those that there are do the work.
    }
  }

  void report() {
    if (!progress_ || std::this_thread::get_id() != owner_) return;
    if (Clock::now() - last_report_ < kReportInterval) return;
    last_report_ = Clock::now();
    progress_(std::clamp(done_.load(), 0.0, 1.0));
  }

  template <class Action>
  void record_failure_of(const Action& action) {
    try {
      action();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!failed_) failure_ = std::current_exception();
      failed_ = true;
    }
  }

  void drain(const std::function<void(Index)>& task) {
    inside_loop = true;
    record_failure_of([&] {
      for (Index i = next_++; i < count_; i = next_++) {
        checkpoint();
        task(i);
      }
    });
    inside_loop = false;
  }

  void wait_for_workers() {
    spin_until([&] { return busy_ == 0; });
    std::unique_lock lock(mutex_);
    task_ = nullptr;  // A worker that wakes late must not join a finished loop.
    while (!idle_.wait_for(lock, kReportInterval, [&] { return busy_ == 0; })) {
      lock.unlock();
      if (!failed_) record_failure_of([&] { report(); });
      lock.lock();
    }
  }

  void serve() {
    for (Index seen = 0;;) {
      spin_until([&] { return generation_ != seen; });
      std::unique_lock lock(mutex_);
      wake_.wait(lock, [&] { return generation_ != seen; });
      seen = generation_;
      if (closing_) return;
      const auto* task = task_;
      if (task == nullptr) continue;
      ++busy_;
      lock.unlock();
      drain(*task);
      lock.lock();
      if (--busy_ == 0) idle_.notify_one();
    }
  }

  const int threads_;
  std::optional<SerialBlas> serial_blas_{std::in_place, threads_};

  const ProgressCallback progress_;
  const std::thread::id owner_ = std::this_thread::get_id();
  Clock::time_point last_report_ = Clock::now();
  std::atomic<double> done_ = 0;

  std::vector<std::thread> workers_;
  bool refused_ = false;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::condition_variable idle_;
  const std::function<void(Index)>* task_ = nullptr;
  Index count_ = 0;
  std::atomic<Index> next_ = 0;
  std::atomic<Index> generation_ = 0;
  std::atomic<int> busy_ = 0;
  bool closing_ = false;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

Job::Job(int threads, ProgressCallback progress) {
  require(threads >= 0 && threads <= kMaxThreads, "threads must be between 1 and ", kMaxThreads,
          " (or 0 for every CPU), not ", threads);
  const double wanted = threads == 0 ? available_cpus() : threads;
  const double with_room = std::clamp(address_room() / kAddressRoomPerThread, 1.0, wanted);
  pool_ = std::make_shared<Pool>(static_cast<int>(with_room), std::move(progress));
}

int Job::threads() const { return pool_->threads(); }

void Job::close() const { pool_->close(); }

Job Job::part(double share) const {
  Job result = *this;
  result.weight_ *= share;
  return result;
}

void Job::advance(double share) const {
  pool_->add_progress(weight_ * share);
  checkpoint();
}

void Job::checkpoint() const { pool_->checkpoint(); }

void Job::parallel_for(Index count, const std::function<void(Index)>& task) const {
  pool_->run(count, task);
}

void Job::parallel_ranges(Index count, Index grain,
                          const std::function<void(Index, Index)>& task) const {
  parallel_for((count + grain - 1) / grain,
               [&](Index i) { task(i * grain, std::min(grain, count - i * grain)); });
}

}  // namespace popgeom
