#include "sim/check/kernel/testing/naive_model.h"

#include <algorithm>

namespace mgpu::sim::kernel {

void NaiveModel::Knowledge::Join(const Knowledge& other) {
  for (const auto part : {&Knowledge::clock, &Knowledge::fenced}) {
    std::vector<uint64_t>& mine = this->*part;
    const std::vector<uint64_t>& theirs = other.*part;
    mine.resize(std::max(mine.size(), theirs.size()));
    for (size_t i = 0; i < theirs.size(); ++i) {
      mine[i] = std::max(mine[i], theirs[i]);
    }
  }
}

NaiveModel::NaiveModel(uint32_t blocks, uint32_t block_threads)
    : threads_(blocks * block_threads,
               {std::vector<uint64_t>(blocks * block_threads)}) {}

NaiveModel::Verdict NaiveModel::Judge(uint64_t byte, const Access& access,
                                      std::byte before) const {
  const auto found = bytes_.find(byte);
  if (found == bytes_.end()) return Verdict::kClean;
  Verdict verdict = Verdict::kClean;
  for (const Access& old : found->second) {
    if (!Conflicts(old.mode, access.mode) ||
        old.step <= threads_[access.thread].clock[old.thread]) {
      continue;
    }
    bool open = std::ranges::count(found->second, old.mode, &Access::mode) > 2;
    // The read may only get back what its own thread has stored.
    const Access& read = access.mode == Mode::kRead ? access : old;
    open |= read.mode == Mode::kRead &&
            std::ranges::any_of(found->second, [&](const Access& store) {
              return store.mode == Mode::kWrite && store.thread == read.thread;
            });
    if (IsStore(old.mode) && IsStore(access.mode)) {
      // Another lane of this instruction may have come in between.
      const bool gone =
          old.instruction != access.instruction &&
          (old.value != before ||
           (old.value != access.value &&
            found->second.back().instruction == access.instruction));
      if (old.value == access.value && !gone) continue;
      open |= gone;
    }
    verdict = std::max(verdict, open ? Verdict::kOpen : Verdict::kRace);
  }
  return verdict;
}

void NaiveModel::Record(uint64_t byte, Access access, bool observes) {
  std::vector<Access>& accesses = bytes_[byte];
  std::erase_if(accesses, [&](const Access& old) {
    return observes && IsAtomic(old.mode) && Writes(old.mode);
  });
  threads_[access.thread].clock[access.thread] = access.step = ++step_;
  accesses.push_back(access);
}

void NaiveModel::Meet(Threads threads) {
  const Knowledge pooled = Pool(threads);
  for (uint32_t thread : threads) threads_[thread] = pooled;
}

void NaiveModel::Arrive(uint32_t barrier, Threads threads) {
  arrived_[barrier].Join(Pool(threads));
}

void NaiveModel::Complete(uint32_t barrier) {
  completed_[barrier] = arrived_[barrier];
}

void NaiveModel::Wait(uint32_t barrier, Threads threads) {
  for (uint32_t thread : threads) threads_[thread].Join(completed_[barrier]);
}

void NaiveModel::Fence(Threads threads) {
  for (uint32_t thread : threads) {
    threads_[thread].fenced = threads_[thread].clock;
  }
}

void NaiveModel::Publish(uint64_t address, Threads threads, bool replace,
                         bool release) {
  if (replace) words_.erase(address);
  for (uint32_t thread : threads) {
    const Knowledge& known = threads_[thread];
    words_[address].Join({release ? known.clock : known.fenced});
  }
}

void NaiveModel::Acquire(uint64_t address, uint32_t thread) {
  threads_[thread].Join(words_[address]);
}

NaiveModel::Knowledge NaiveModel::Pool(Threads threads) const {
  Knowledge pooled;
  for (uint32_t thread : threads) pooled.Join(threads_[thread]);
  return pooled;
}

}  // namespace mgpu::sim::kernel
