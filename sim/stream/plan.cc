#include "sim/stream/plan.h"

#include <iterator>
#include <vector>

#include "support/number.h"
#include "support/random.h"
#include "support/text.h"

namespace mgpu::sim {
namespace {

constexpr std::string_view kVersion = "v1:";
constexpr uint64_t kMaxDelay = 1'000'000;

// Replay tokens depend on these values.
uint64_t Draw(uint64_t seed) { return Random(seed).Next(); }

// Takes `prefix` and a number off the front of `text`, if both are there.
std::optional<uint64_t> Take(std::string_view prefix, std::string_view& text) {
  if (!text.starts_with(prefix)) return std::nullopt;
  const std::string_view rest = text.substr(prefix.size());
  const std::string_view digits =
      rest.substr(0, rest.find_first_not_of("0123456789"));
  const std::optional number = ParseNumber<uint64_t>(digits);
  if (number) text = rest.substr(digits.size());
  return number;
}

}  // namespace

Plan::Plan(const Delays& delays, std::optional<uint64_t> seed) : seed_(seed) {
  for (const auto& [operation, delay] : delays) {
    DelayedRange* run = runs_.empty() ? nullptr : &runs_.rbegin()->second;
    if (run != nullptr && run->last + 1 == operation && run->delay == delay) {
      run->last = operation;
    } else {
      runs_.emplace(operation, DelayedRange{operation, delay});
    }
  }
}

Plan Plan::Lazy() {
  Plan plan;
  plan.schedule_ = Schedule::kLazy;
  return plan;
}

Plan Plan::Random(uint64_t seed) {
  Plan plan({}, seed);
  plan.schedule_ = Schedule::kRandom;
  return plan;
}

Result<Plan> Plan::For(const Options& options) {
  if (!options.replay.empty()) return Parse(options.replay);
  if (options.schedule == Schedule::kRandom) return Random(options.seed);
  return options.schedule == Schedule::kLazy ? Lazy() : Plan();
}

Result<Plan> Plan::Parse(std::string_view token) {
  const std::string text = Lowercase(Trim(token));
  if (!text.starts_with(kVersion)) {
    return Fail(Kind::kInvalidArgument,
                "cannot replay {}: this release reads the tokens that start "
                "with \"{}\", as mgpu explore prints them",
                Quote(token), kVersion);
  }
  Plan plan;
  std::vector<std::string_view> items =
      Split(std::string_view(text).substr(kVersion.size()), ',');
  std::string_view first = items.front();
  if (const std::optional seed = Take("random", first); seed && first.empty()) {
    plan = Random(*seed);
  } else if (items.front() == "lazy") {
    plan = Lazy();
  }
  if (plan.schedule_ != Schedule::kEager || items.front() == "eager") {
    items.erase(items.begin());
  }
  for (const std::string_view item : items) {
    MGPU_RETURN_IF_ERROR(plan.ParseItem(item));
  }
  return plan;
}

Status Plan::ParseItem(std::string_view item) {
  std::string_view rest = item;
  if (item == "named") {
    named = true;
    return {};
  }
  if (const std::optional seed = Take("s", rest)) {
    seed_ = seed;
    if (rest.empty()) return {};
  } else if (const std::optional first = Take("", rest)) {
    const uint64_t last = Take("-", rest).value_or(*first);
    const std::optional turns = Take("x", rest);
    const uint64_t previous = runs_.empty() ? 0 : runs_.rbegin()->second.last;
    if (rest.empty() && schedule_ == Schedule::kEager && previous < *first &&
        *first <= last && (!turns || (*turns >= 1 && *turns <= kMaxDelay))) {
      runs_.emplace(
          *first,
          DelayedRange{last, static_cast<uint32_t>(turns.value_or(kLate))});
      return {};
    }
  }
  return Fail(Kind::kInvalidArgument,
              "the replay token is damaged at {}: expected rising operation "
              "numbers, as in 3,5-9,12x2, or a seed, as in s7",
              Quote(item));
}

std::string Plan::Token() const {
  std::vector<std::string> items;
  if (schedule_ == Schedule::kLazy) items.emplace_back("lazy");
  if (schedule_ == Schedule::kRandom)
    items.push_back(Format("random{}", *seed_));
  for (const auto& [first, run] : runs_) {
    std::string& item = items.emplace_back(Format("{}", first));
    if (run.last != first) item += Format("-{}", run.last);
    if (run.delay != kLate) item += Format("x{}", run.delay);
  }
  if (seed_ && schedule_ != Schedule::kRandom) {
    items.push_back(Format("s{}", *seed_));
  }
  if (named) items.emplace_back("named");
  return Format("{}{}", kVersion, items.empty() ? "eager" : Join(items, ","));
}

uint32_t Plan::DelayOf(uint64_t operation) const {
  if (schedule_ == Schedule::kLazy) return kLate;
  if (schedule_ == Schedule::kRandom) {
    // Each seed has its own share of late operations: some bugs need one to be
    // late and the rest prompt, and others the reverse.
    const uint64_t late_in_8 = 1 + Draw(*seed_) % 6;
    const uint64_t dice = Draw(*SeedOf(operation));
    if (dice % 8 < late_in_8) return kLate;
    return dice / 8 % 2 == 0 ? 0 : 1 + dice / 16 % 4;
  }
  const auto after = runs_.upper_bound(operation);
  if (after == runs_.begin()) return 0;
  const DelayedRange& run = std::prev(after)->second;
  return operation <= run.last ? run.delay : 0;
}

std::optional<uint64_t> Plan::SeedOf(uint64_t operation) const {
  if (!seed_) return std::nullopt;
  return Draw(Draw(*seed_) ^ operation);
}

}  // namespace mgpu::sim
