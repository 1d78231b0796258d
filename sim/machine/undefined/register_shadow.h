// What is undefined in each lane of one register.

#ifndef MGPU_SIM_MACHINE_UNDEFINED_REGISTER_SHADOW_H_
#define MGPU_SIM_MACHINE_UNDEFINED_REGISTER_SHADOW_H_

#include <cstdint>
#include <vector>

#include "sim/kernel/lanes.h"
#include "sim/machine/undefined/value.h"

namespace mgpu::sim::undefined {

class RegisterShadow {
 public:
  // Those that have an undefined bit.
  const LaneMask& lanes() const { return lanes_; }
  // For one of `lanes()`.
  const Value& At(uint32_t lane) const {
    return own_.Has(lane) ? each_[lane] : common_;
  }
  Value Get(uint32_t lane) const {
    return lanes_.Has(lane) ? At(lane) : Value();
  }

  void Clear(const LaneMask& lanes) {
    lanes_ -= lanes;
    own_ -= lanes;
  }
  void Clear() { lanes_ = own_ = {}; }

  // These are for lanes that are clear.

  void Set(uint32_t lane, const Value& value) {
    if (!value) return;
    MakeOwn(lane);
    each_[lane] = value;
  }
  // Gives `lane` what `Set` gave `other`.
  void SetLike(uint32_t lane, uint32_t other) {
    if (!own_.Has(other)) return;
    MakeOwn(lane);
    each_[lane] = each_[other];
  }
  // Takes constant time, as long as no other lanes share a value.
  void SetAll(const LaneMask& lanes, const Value& value) {
    if (lanes.empty()) return;
    (lanes_ - own_).ForEach([&](uint32_t lane) { Set(lane, common_); });
    common_ = value;
    lanes_ |= lanes;
  }
  // Gives `lanes` their values in `from`, and has `change` edit each in place.
  template <typename Change>
  void Take(const RegisterShadow& from, const LaneMask& lanes, Change change) {
    Value common = from.common_;
    change(common);
    SetAll((from.lanes_ - from.own_) & lanes, common);
    const LaneMask own = from.own_ & lanes;
    if (own.empty()) return;
    if (each_.size() < from.each_.size()) each_.resize(from.each_.size());
    own.ForEach([&](uint32_t lane) { change(each_[lane] = from.each_[lane]); });
    lanes_ |= own;
    own_ |= own;
  }
  void Take(const RegisterShadow& from, const LaneMask& lanes) {
    Take(from, lanes, [](Value& /*value*/) {});
  }

  // Those of `lanes` in which all of `bits` are undefined.
  LaneMask WithAll(uint64_t bits, const LaneMask& lanes) const {
    LaneMask found;
    if ((common_.bits & bits) == bits) found = (lanes_ - own_) & lanes;
    (own_ & lanes).ForEach([&](uint32_t lane) {
      if ((each_[lane].bits & bits) == bits) found.Add(lane);
    });
    return found;
  }

 private:
  void MakeOwn(uint32_t lane) {
    if (each_.size() <= lane) each_.resize((lane / 64 + 1) * size_t{64});
    lanes_.Add(lane);
    own_.Add(lane);
  }

  LaneMask lanes_;
  LaneMask own_;  // Those whose value is in `each_`. The rest have `common_`.
  Value common_;
  std::vector<Value> each_;
};

}  // namespace mgpu::sim::undefined

#endif  // MGPU_SIM_MACHINE_UNDEFINED_REGISTER_SHADOW_H_
