// A block's registers.

#ifndef MGPU_SIM_MACHINE_REGISTERS_H_
#define MGPU_SIM_MACHINE_REGISTERS_H_

#include <cstdint>

#include "sim/kernel/lanes.h"
#include "sim/machine/code.h"

namespace mgpu::sim {

// What is known of a register's value. The numbers let `|` find the less known.
enum class Form : uint8_t {
  kUniform = 0,  // `affine.base` in every lane. The coefficients are 0.
  kAffine = 1,   // `affine`, modulo the register's width. Never a predicate.
  kVarying = 3,  // Only `lanes` has it.
};

constexpr Form operator|(Form a, Form b) {
  return static_cast<Form>(static_cast<uint8_t>(a) | static_cast<uint8_t>(b));
}

struct alignas(64) Register {
  template <typename T>
  T* lanes_as() const {
    return static_cast<T*>(lanes);
  }
  LaneMask& mask() const { return *lanes_as<LaneMask>(); }

  void SetUniform(uint64_t value) { SetKnown(Form::kUniform, {value}); }
  void SetKnown(Form known, const Affine& value) {
    affine = value;
    form = known;
    filled = false;
  }
  void SetVarying() {
    form = Form::kVarying;
    filled = true;
  }

  // In a 32-bit register, the upper half of each term means nothing.
  Affine affine;
  // An array of 32-bit or 64-bit values, or for a predicate a `LaneMask`.
  void* lanes = nullptr;
  // Lanes that are not running may need the old value only if `Flow::kept()`
  // has this bit. Otherwise a write may do anything to them. It is 0 for a
  // register that is never live between basic blocks.
  uint64_t keep_bit = 0;
  Form form = Form::kUniform;
  bool filled = false;  // Whether `lanes` holds the value.
  Width width = Width::k32;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_REGISTERS_H_
