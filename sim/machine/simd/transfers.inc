// Weak loads and stores of elements of type `M`.

template <typename M>
class Loader {
 public:
  using Lane = Word<M>;

  MGPU_INLINE Loader(Block& block, const Op& op, size_t element,
                     const std::byte* memory)
      : memory_(reinterpret_cast<uintptr_t>(memory) + element * sizeof(M)),
        lanes_(block.Write<Lane>(op.outputs[element])) {}

  MGPU_INLINE void Stepping(size_t first, uint32_t mask, uint64_t offset,
                            uint64_t step) {
    Lane* lanes = lanes_ + first;
    if (step == 0) {
      const auto value = Splat<Vec<Lane>>(At(offset));
#pragma GCC unroll 8
      for (size_t i = 0; i < kChunkLanes; i += kLanesOf<Lane>) {
        Store(lanes + i,
              mask == kWholeChunk
                  ? value
                  : Select(mask >> i, value, Load<Vec<Lane>>(lanes + i)));
      }
    } else if (step == sizeof(Lane) && sizeof(M) == sizeof(Lane)) {
      CopyLanes<Lane>(reinterpret_cast<uintptr_t>(lanes), memory_ + offset,
                      mask);
    } else if (mask != kWholeChunk) {
      for (size_t i : SetBits(mask)) lanes[i] = At(offset + i * step);
    } else {
      Row(first, kChunkLanes, offset, step);
    }
  }

  // It may spoil lanes after the row.
  MGPU_INLINE void Row(size_t first, size_t count, uint64_t offset,
                       uint64_t step) {
    constexpr size_t kLanes = kLanesOf<Lane>;
    Lane* lanes = lanes_ + first;
    size_t i = 0;
    if (step == 0) {
      const auto value = Splat<Vec<Lane>>(At(offset));
      do {
        Store(lanes + i, value);
        i += kLanes;
      } while (i < count);
      return;
    }
    if (step == sizeof(M)) {
#pragma GCC unroll 2
      for (; i + kLanes <= count; i += kLanes) {
        Store(lanes + i,
              To<Lane>(Load<Vec<M, kLanes>>(Pointer(offset + i * sizeof(M)))));
      }
      if (i == count) return;
      if (sizeof(M) == sizeof(Lane)) {
        return Store(lanes + i, LoadFirst<Lane>(Pointer(offset + i * sizeof(M)),
                                                count - i));
      }
    }
#pragma GCC unroll 4
    for (offset += i * step; i < count; ++i, offset += step)
      lanes[i] = At(offset);
  }

  MGPU_INLINE void Scattered(size_t first, uint32_t mask,
                             const uint64_t* offsets) {
    if (mask != kWholeChunk) {
      for (size_t i : SetBits(mask)) lanes_[first + i] = At(offsets[i]);
      return;
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < kChunkLanes; ++i) lanes_[first + i] = At(offsets[i]);
  }

 private:
  MGPU_INLINE const void* Pointer(uint64_t offset) const {
    return reinterpret_cast<const void*>(memory_ + offset);
  }
  MGPU_INLINE Lane At(uint64_t offset) const {
    return static_cast<Lane>(Load<M>(Pointer(offset)));
  }

  uintptr_t memory_;
  Lane* lanes_;
};

template <typename M>
class Storer {
 public:
  using Lane = Word<M>;

  MGPU_INLINE Storer(Block& block, const Op& op, size_t element,
                     std::byte* memory)
      : memory_(reinterpret_cast<uintptr_t>(memory) + element * sizeof(M)),
        lanes_(block.Read<Lane>(op.inputs[1 + element])) {}

  MGPU_INLINE void Stepping(size_t first, uint32_t mask, uint64_t offset,
                            uint64_t step) {
    const Lane* lanes = lanes_ + first;
    if (step == sizeof(Lane) && sizeof(M) == sizeof(Lane)) {
      CopyLanes<Lane>(memory_ + offset, reinterpret_cast<uintptr_t>(lanes),
                      mask);
    } else if (step == 0) {
      Put(offset, lanes[std::bit_width(mask) - 1]);
    } else if (mask != kWholeChunk) {
      for (size_t i : SetBits(mask)) Put(offset + i * step, lanes[i]);
    } else {
      Row(first, kChunkLanes, offset, step);
    }
  }

  MGPU_INLINE void Row(size_t first, size_t count, uint64_t offset,
                       uint64_t step) {
    constexpr size_t kLanes = kLanesOf<Lane>;
    const Lane* lanes = lanes_ + first;
    size_t i = 0;
    for (; step == sizeof(M) && i + kLanes <= count; i += kLanes) {
      Store(Pointer(offset + i * sizeof(M)), To<M>(Load<Vec<Lane>>(lanes + i)));
    }
    for (offset += i * step; i < count; ++i, offset += step)
      Put(offset, lanes[i]);
  }

  MGPU_INLINE void Scattered(size_t first, uint32_t mask,
                             const uint64_t* offsets) {
    for (size_t i : SetBits(mask)) Put(offsets[i], lanes_[first + i]);
  }

 private:
  MGPU_INLINE void* Pointer(uint64_t offset) const {
    return reinterpret_cast<void*>(memory_ + offset);
  }
  MGPU_INLINE void Put(uint64_t offset, Lane value) const {
    Store(Pointer(offset), static_cast<M>(value));
  }

  uintptr_t memory_;
  const Lane* lanes_;
};

constexpr uint64_t kCachedBytes =
    1 << 20;  // A buffer this small needs no prefetch.
constexpr uint64_t kMinAdvance = 32;
constexpr uint64_t kMaxAdvance = 1 << 20;
constexpr uint64_t kStepsAhead = 3;

template <typename M, bool kStores>
class WeakAccess {
 public:
  static const Op* Run(Block& block, const Op* op) {
    const Request& request = op->payload_as<LoadOrStore>().request;
    // Only the general way notices whether a store changes anything.
    if (kStores && block.flow().probing()) return RunSlowly(block, op);
    const Route& route = block.memory().RouteOf(*op);
    uint64_t distance;
    if (!Serves(route, block, *op, request, distance)) return Check(block, op);
    return RunAffine(block, op, route, route.offsets.base + distance);
  }

 private:
  using Visitor = std::conditional_t<kStores, Storer<M>, Loader<M>>;

  static MGPU_INLINE size_t Elements(const Op& op) {
    return kStores ? op.inputs.size() - 1 : op.outputs.size();
  }

  static const Op* RunSlowly(Block& block, const Op* op) {
    return kStores ? StoreLaneByLane(block, op) : LoadLaneByLane(block, op);
  }

  [[gnu::noinline]] static const Op* Check(Block& block, const Op* op) {
    const Request& request = op->payload_as<LoadOrStore>().request;
    Affine address;
    Range spread;
    if (!FindAffineAddress(block, *op, request, address, spread))
      return RunByLane(block, op);
    const Window* window = &block.memory().Guess(*request.site);
    if (Holds(*window, request, address.base + spread.min,
              spread.max - spread.min)) {
      KeepRoute(block, *op, request, *window, address, spread);
    } else {
      window = CheckAffine(block, *op, request, address, spread);
      if (window == nullptr) return RunSlowly(block, op);
    }
    const Route once = {.window = window,
                        .offsets = address,
                        .spread_min = spread.min,
                        .spread_max = spread.max};
    return RunAffine(block, op, once, address.base - window->origin);
  }

  // The offsets are the route's, with another base.
  static MGPU_INLINE const Op* RunAffine(Block& block, const Op* op,
                                         const Route& route, uint64_t base) {
    const Window& window = *route.window;
    const Affine& steps = route.offsets;
    if (window.is_local()) return RunLocal(block, op, base, IsUniform(steps));
    if (kStores) block.flow().NoteProgress();
    if (window.size > kCachedBytes || block.observer() != nullptr) {
      return RunWatched(block, op, route, base);
    }
    const uint64_t y = window.kind == Window::Kind::kShared
                           ? steps.y + block.memory().shared_stride()
                           : steps.y;
    return MoveAffine(block, op,
                      reinterpret_cast<uintptr_t>(window.memory) + base,
                      steps.x, y, steps.z);
  }

  // For accesses that may be prefetched or observed.
  [[gnu::noinline]] static const Op* RunWatched(Block& block, const Op* op,
                                                const Route& route,
                                                uint64_t base) {
    const Request& request = op->payload_as<LoadOrStore>().request;
    const Window& window = *route.window;
    const Affine offsets = {base, route.offsets.x, route.offsets.y,
                            route.offsets.z};
    const Range spread = {route.spread_min, route.spread_max};
    const auto origin = reinterpret_cast<uintptr_t>(window.memory);
    // Of several accesses through one register, the last does it for all.
    if (window.size > kCachedBytes && (op[1].run != Run || op[1].a != op->a)) {
      const uint64_t advance = block.memory().Advance(*request.site, base);
      const uint64_t length = spread.max - spread.min + request.size;
      // A shorter step stays in the same lines, and a longer one is a jump.
      // The processor follows an unbroken stream better by itself, unless an
      // observer's work comes between its parts.
      if (advance - kMinAdvance <= kMaxAdvance &&
          (advance != length || block.observer() != nullptr)) {
        const uint64_t ahead = block.bundled() == 1 ? kStepsAhead : 1;
        Prefetch(block, origin + base + ahead * advance, offsets.x, offsets.y,
                 offsets.z);
      }
    }
    if (block.observer() == nullptr || !window.is_observed()) {
      return MoveAffine(block, op, origin + base, offsets.x, offsets.y,
                        offsets.z);
    }
    Access access;
    DescribeAffine(block, request, offsets, spread, access);
    return RunDescribed(block, op, window, access);
  }

  // The terms are of host addresses, and come in the processor's registers.
  [[gnu::noinline]] static const Op* MoveAffine(Block& block, const Op* op,
                                                uintptr_t base, uint64_t x,
                                                uint64_t y, uint64_t z) {
    if (Elements(*op) != 1) return MoveRows(block, op, base, x, y, z);
    if ((x | y | z) == 0) {
      M* cell = reinterpret_cast<M*>(base);
      Register& reg = block[kStores ? op->b : op->d];
      if (kStores ? reg.form != Form::kUniform : block.MustKeep(reg)) {
        return MoveRows(block, op, base, x, y, z);
      }
      if (kStores) {
        Store(cell, static_cast<M>(reg.affine.base));
      } else {
        reg.SetUniform(static_cast<Word<M>>(Load<M>(cell)));
      }
      return op + 1;
    }
    if (sizeof(M) == sizeof(Word<M>) &&
        block.shape().size.x % kChunkLanes == 0) {
      if (x == sizeof(M)) return MoveChunks<sizeof(M)>(block, op, base, y, z);
      if (x == 0 && !kStores) return MoveChunks<0>(block, op, base, y, z);
    }
    return MoveRows(block, op, base, x, y, z);
  }

  // For rows of whole chunks, whose lanes are `kStep` bytes apart.
  template <uint64_t kStep>
  [[gnu::noinline]] static const Op* MoveChunks(Block& block, const Op* op,
                                                uintptr_t base, uint64_t y,
                                                uint64_t z) {
    const BlockShape& shape = block.shape();
    const Index3& size = shape.size;
    const bool complete = block.flow().complete();
    if (complete && (size.z != 1 || (size.y != 1 && size.x != kChunkLanes))) {
      return MoveRows(block, op, base, kStep, y, z);
    }
    Visitor visitor(block, *op, 0, nullptr);
    if (complete) {  // Most blocks have one row, or rows that are chunks.
      const uint64_t stride = size.y == 1 ? kChunkLanes * kStep : y;
#pragma GCC unroll 2
      for (size_t first = 0, end = shape.lanes; first != end;
           first += kChunkLanes) {
        visitor.Stepping(first, kWholeChunk, base, kStep);
        base += stride;
      }
      return op + 1;
    }
    const BlockShape::Segment* segments = shape.segments.data();
    for (size_t chunk : SetBits(block.flow().active_chunks())) {
      const BlockShape::Segment& at = segments[chunk];
      visitor.Stepping(chunk * kChunkLanes, block.active().chunk(chunk),
                       base + kStep * at.x + y * at.y + z * at.z, kStep);
    }
    return op + 1;
  }

  [[gnu::noinline]] static const Op* MoveRows(Block& block, const Op* op,
                                              uintptr_t base, uint64_t x,
                                              uint64_t y, uint64_t z) {
    const Affine addresses = {base, x, y, z};
    for (size_t element = 0; element < Elements(*op); ++element) {
      if (!kStores && IsUniform(addresses)) {
        const M value = Load<M>(reinterpret_cast<const M*>(base) + element);
        block.WriteUniform(op->outputs[element], static_cast<Word<M>>(value));
        continue;
      }
      Visitor visitor(block, *op, element, nullptr);
      if (block.flow().complete()) {
        VisitRows<sizeof(M)>(block.shape(), addresses, visitor);
      } else {
        VisitAffine(block, addresses, visitor);
      }
    }
    return op + 1;
  }

  // One word of every lane's local memory is a row.
  [[gnu::noinline]] static const Op* RunLocal(Block& block, const Op* op,
                                              uint64_t offset, bool uniform) {
    constexpr size_t kWord = BlockMemory::kLocalWordBytes;
    if (!uniform || sizeof(M) > kWord) return RunSlowly(block, op);
    const Request& request = op->payload_as<LoadOrStore>().request;
    block.memory().NoteLocalAccess(*request.site, offset, request.size);
    for (size_t element = 0; element < Elements(*op); ++element) {
      const size_t at = element * sizeof(M);
      Visitor visitor(block, *op, element,
                      block.memory().Local(0, offset + at) - at);
      for (size_t chunk : SetBits(block.flow().active_chunks())) {
        const size_t first = chunk * kChunkLanes;
        visitor.Stepping(first, block.active().chunk(chunk), first * kWord,
                         kWord);
      }
    }
    return op + 1;
  }

  [[gnu::noinline]] static const Op* RunByLane(Block& block, const Op* op) {
    Access access;
    const Window* window =
        PlanByLane(block, *op, op->payload_as<LoadOrStore>().request, access);
    if (window == nullptr || window->is_local()) return RunSlowly(block, op);
    if (kStores) block.flow().NoteProgress();
    block.memory().SpreadOverBundle(*window, access);
    return RunDescribed(block, op, *window, access);
  }

  [[gnu::noinline]] static const Op* RunDescribed(Block& block, const Op* op,
                                                  const Window& window,
                                                  Access& access) {
    Describe(op->payload_as<LoadOrStore>().request, window, access);
    const StoredRegisters values(block, *op);
    if (kStores) access.values = &values;
    BlockObserver* observer = window.is_observed() ? block.observer() : nullptr;
    if (observer != nullptr) observer->BeforeAccess(access);
    if (access.affine != nullptr) {
      const Affine& offsets = *access.affine;
      MoveAffine(block, op,
                 reinterpret_cast<uintptr_t>(window.memory) + offsets.base,
                 offsets.x, offsets.y, offsets.z);
    } else {
      for (size_t element = 0; element < Elements(*op); ++element) {
        Visitor visitor(block, *op, element, window.memory);
        VisitPieces(access, visitor);
      }
    }
    if (observer != nullptr && NeedsAfterAccess(access))
      observer->AfterAccess(access);
    access.values = nullptr;
    return op + 1;
  }
};

Handler ChooseLoad(uint32_t bytes, bool is_signed) {
  switch (bytes) {
    case 1:
      return is_signed ? WeakAccess<int8_t, false>::Run
                       : WeakAccess<uint8_t, false>::Run;
    case 2:
      return is_signed ? WeakAccess<int16_t, false>::Run
                       : WeakAccess<uint16_t, false>::Run;
    case 4:
      return WeakAccess<uint32_t, false>::Run;
    default:
      return WeakAccess<uint64_t, false>::Run;
  }
}

Handler ChooseStore(uint32_t bytes) {
  switch (bytes) {
    case 1:
      return WeakAccess<uint8_t, true>::Run;
    case 2:
      return WeakAccess<uint16_t, true>::Run;
    case 4:
      return WeakAccess<uint32_t, true>::Run;
    default:
      return WeakAccess<uint64_t, true>::Run;
  }
}
