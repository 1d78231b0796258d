// Checks the addresses of a whole instruction at once.
//
// A visitor gets the lanes a chunk at a time, or less where rows are short:
//   Stepping(first_lane, mask, offset, step)  Lane `first_lane + i` is at
//                                             `offset + i * step`.
//   Scattered(first_lane, mask, offsets)      It is at `offsets[i]`.
// When every lane is active, it may get whole rows instead, in order:
//   Row(first_lane, count, offset, step)

MGPU_INLINE bool Holds(const Window& window, const Request& request,
                       uint64_t lowest, uint64_t spread) {
  return window.Contains(lowest, spread + request.size) &&
         window.Allows(request.space, request.site->kind);
}

MGPU_INLINE uint32_t FirstActiveLane(Block& block) {
  const uint32_t chunk = std::countr_zero(block.flow().active_chunks());
  return chunk * kChunkLanes + std::countr_zero(block.active().chunk(chunk));
}

// Widens a range of `address - address.base` to the segment's active lanes.
MGPU_INLINE void Include(const LaneMask& active,
                         const BlockShape::Segment& segment,
                         const Affine& address, Range& range) {
  const uint32_t mask = active.chunk(segment.chunk) & segment.mask;
  if (mask == 0) return;
  const uint64_t start =
      address.x * segment.x + address.y * segment.y + address.z * segment.z;
  const auto first =
      static_cast<int64_t>(start + address.x * std::countr_zero(mask));
  const auto last =
      static_cast<int64_t>(start + address.x * (std::bit_width(mask) - 1));
  range = {std::min({range.min, first, last}),
           std::max({range.max, first, last})};
}

// The range of `address - address.base` in the active lanes.
MGPU_INLINE Range ActiveSpread(Block& block, const Affine& address) {
  if (block.shape().IsLinear(address)) {
    const uint64_t step = block.shape().LinearStep(address);
    const uint64_t chunks = block.flow().active_chunks();
    const uint32_t chunk = std::bit_width(chunks) - 1;
    const uint32_t lane =
        chunk * kChunkLanes + std::bit_width(block.active().chunk(chunk)) - 1;
    const auto first = static_cast<int64_t>(step * FirstActiveLane(block));
    const auto last = static_cast<int64_t>(step * lane);
    return {std::min(first, last), std::max(first, last)};
  }
  Range range = {INT64_MAX, INT64_MIN};
  const std::span<const BlockShape::Segment> segments = block.shape().segments;
  if (segments.size() == block.shape().chunks) {
    for (size_t chunk : SetBits(block.flow().active_chunks())) {
      Include(block.active(), segments[chunk], address, range);
    }
  } else {
    for (const BlockShape::Segment& segment : segments) {
      Include(block.active(), segment, address, range);
    }
  }
  return range;
}

// Returns false unless the op's address is affine, and aligned in every lane.
MGPU_INLINE bool FindAffineAddress(Block& block, const Op& op,
                                   const Request& request, Affine& address,
                                   Range& spread) {
  const Register& reg = block[op.a];
  if (reg.form == Form::kVarying) return false;
  if (reg.width == Width::k32) {
    if (!Exactly<int32_t>(reg.affine, block.shape().last, address, spread))
      return false;
    const auto base = static_cast<int64_t>(address.base);
    spread = {spread.min - base, spread.max - base};
  } else {
    address = Extend<uint64_t>(reg.affine);
    if (!HasSmallSteps(address)) return false;
    spread = Spread(address, block.shape().last);
  }
  address.base += op.immediate;
  return ((address.base | address.x | address.y | address.z) &
          (request.alignment - 1)) == 0;
}

// For a site's first access, and for blocks whose idle lanes are out of bounds.
[[gnu::noinline]] const Window* FindAffineWindow(Block& block, const Op& op,
                                                 const Request& request,
                                                 const Affine& address,
                                                 Range& spread) {
  spread = ActiveSpread(block, address);
  const Window* window = &block.memory().Guess(*request.site);
  if (Holds(*window, request, address.base + spread.min,
            spread.max - spread.min))
    return window;
  const uint32_t first = FirstActiveLane(block);
  window = block.memory().Find(op, request, first,
                               address.At(block.shape().Thread(first)));
  return window != nullptr && window->kind != Window::Kind::kStack &&
                 Holds(*window, request, address.base + spread.min,
                       spread.max - spread.min)
             ? window
             : nullptr;
}

// Returns the window that holds every active lane's access, or null.
MGPU_INLINE const Window* CheckAffine(Block& block, const Op& op,
                                      const Request& request,
                                      const Affine& address, Range& spread) {
  const Window& guess = block.memory().Guess(*request.site);
  if (Holds(guess, request, address.base + spread.min, spread.max - spread.min))
      [[likely]] {
    return &guess;
  }
  // Copies, so that the caller's can stay in registers.
  const Affine address_copy = Extend<uint64_t>(address);
  Range spread_copy;
  const Window* window =
      FindAffineWindow(block, op, request, address_copy, spread_copy);
  spread = {spread_copy.min, spread_copy.max};
  return window;
}

// `window`, a site's guess, holds all the block's lanes at `address`.
MGPU_INLINE void KeepRoute(Block& block, const Op& op, const Request& request,
                           const Window& window, const Affine& address,
                           const Range& spread) {
  const Register& reg = block[op.a];
  const uint64_t start = address.base - window.begin;
  uint64_t below = start + spread.min;
  uint64_t above = window.size - (start + spread.max + request.size);
  const bool narrow = reg.width == Width::k32;
  if (narrow) {  // No lane may wrap.
    const int64_t base = static_cast<int32_t>(reg.affine.base);
    below = std::min<uint64_t>(below, base + spread.min - INT32_MIN);
    above = std::min<uint64_t>(above, INT32_MAX - (base + spread.max));
  }
  below &= ~uint64_t{request.alignment - 1};
  block.memory().RouteOf(op) = {
      .op = &op,
      .generation = block.memory().generation(),
      .lowest = Extend<uint64_t>(reg.affine) - Affine{below},
      .width_mask = narrow ? UINT32_MAX : UINT64_MAX,
      .reach = below + above,
      .window = &window,
      .offsets = address - Affine{window.origin + below},
      .spread_min = spread.min,
      .spread_max = spread.max};
}

// Whether `route` holds for the op's address, which is then `distance` above
// the route's lowest.
MGPU_INLINE bool Serves(const Route& route, Block& block, const Op& op,
                        const Request& request, uint64_t& distance) {
  const Register& reg = block[op.a];
  distance = (reg.affine.base - route.lowest.base) & route.width_mask;
  return reg.form != Form::kVarying && route.op == &op &&
         route.generation == block.memory().generation() &&
         reg.affine.x == route.lowest.x && reg.affine.y == route.lowest.y &&
         reg.affine.z == route.lowest.z && distance <= route.reach &&
         (distance & (request.alignment - 1)) == 0;
}

MGPU_INLINE void DescribeLanes(Block& block, Access& access) {
  access.lanes = &block.active();
  access.all_lanes = block.flow().complete();
}

MGPU_INLINE void DescribeAffine(Block& block, const Request& request,
                                const Affine& offsets, const Range& spread,
                                Access& access) {
  DescribeLanes(block, access);
  access.affine = &(block.scratch().affine = Extend<uint64_t>(offsets));
  access.begin = offsets.base + spread.min;
  access.end = offsets.base + spread.max + request.size;
}

template <typename Visitor>
MGPU_INLINE void VisitAffine(Block& block, const Affine& offsets,
                             Visitor& visitor) {
  const BlockShape& shape = block.shape();
  const LaneMask& active = block.active();
  if (shape.IsLinear(offsets)) {
    const uint64_t step = shape.LinearStep(offsets);
    for (size_t chunk : SetBits(block.flow().active_chunks())) {
      const size_t first = chunk * kChunkLanes;
      visitor.Stepping(first, active.chunk(chunk), offsets.base + first * step,
                       step);
    }
    return;
  }
  for (const BlockShape::Segment& segment : shape.segments) {
    const uint32_t mask = active.chunk(segment.chunk) & segment.mask;
    if (mask == 0) continue;
    visitor.Stepping(segment.chunk * kChunkLanes, mask,
                     offsets.base + offsets.x * segment.x +
                         offsets.y * segment.y + offsets.z * segment.z,
                     offsets.x);
  }
}

template <typename Visitor>
MGPU_INLINE void VisitRowsOf(const BlockShape& shape, const Affine& offsets,
                             size_t length, uint64_t step, Visitor& visitor) {
  const size_t lanes = shape.lanes;
  const size_t plane_lanes = size_t{shape.size.x} * shape.size.y;
  size_t first = 0;
  for (uint64_t plane = offsets.base; first < lanes; plane += offsets.z) {
    const size_t end = first + plane_lanes;
    uint64_t row = plane;
    do {
      visitor.Row(first, length, row, step);
      first += length;
      row += offsets.y;
    } while (first < end);
  }
}

// Visits every lane of the block. The commonest cases get loops of their own,
// in which the length and the step are constants.
template <uint64_t kUsualStep, typename Visitor>
MGPU_INLINE void VisitRows(const BlockShape& shape, const Affine& offsets,
                           Visitor& visitor) {
  const size_t length = shape.size.x;
  if (shape.IsLinear(offsets)) {
    visitor.Row(0, shape.lanes, offsets.base, shape.LinearStep(offsets));
  } else if (offsets.x == kUsualStep && offsets.y == length * kUsualStep) {
    // The rows of a plane join.
    VisitRowsOf(shape, offsets, length * shape.size.y, kUsualStep, visitor);
  } else if (length == kChunkLanes && offsets.x == kUsualStep) {
    VisitRowsOf(shape, offsets, kChunkLanes, kUsualStep, visitor);
  } else if (length == kChunkLanes && offsets.x == 0) {
    VisitRowsOf(shape, offsets, kChunkLanes, 0, visitor);
  } else {
    VisitRowsOf(shape, offsets, length, offsets.x, visitor);
  }
}

// Asks the processor for the cache lines of rows whose lanes are close
// together.
struct Prefetcher {
  static constexpr uint64_t kLineBytes = 64;

  static MGPU_INLINE void Row(size_t /*first_lane*/, size_t count,
                              uint64_t address, uint64_t step) {
    if (step > kLineBytes) return;
    uint64_t at = 0;
    do {
      __builtin_prefetch(reinterpret_cast<const void*>(address + at));
      at += kLineBytes;
    } while (at < count * step);
  }
};

// A block's rows are too many and too short for the processor to see where the
// next block's will be. But each instruction tends to advance by equal steps.
[[gnu::noinline]] void Prefetch(Block& block, uint64_t base, uint64_t x,
                                uint64_t y, uint64_t z) {
  Prefetcher prefetcher;
  VisitRows<sizeof(uint32_t)>(block.shape(), {base, x, y, z}, prefetcher);
  asm volatile("");  // Or GCC drops the call, as having no effect.
}

template <typename Visitor>
MGPU_INLINE void VisitPieces(const Access& access, Visitor& visitor) {
  const uint64_t size = access.size;
  const uint64_t* offsets = access.offsets;
  for (const Piece& piece : access.pieces) {
    if (piece.step == Piece::Step::kScattered) {
      visitor.Scattered(piece.first_lane, piece.mask,
                        offsets + piece.first_lane);
    } else {
      visitor.Stepping(piece.first_lane, piece.mask, piece.offset,
                       piece.step == Piece::Step::kNext ? size : 0);
    }
  }
}

// Whether each lane of `mask` is at `start + step * lane`.
MGPU_INLINE bool Follows(const uint64_t* offsets, uint32_t mask, uint64_t start,
                         uint64_t step) {
  using V = Vec<uint64_t>;
  const uint32_t last = std::bit_width(mask) - 1;
  if (offsets[last] != start + last * step) return false;
  uint32_t strays = 0;
#pragma GCC unroll 8
  for (size_t i = 0; i < kChunkLanes; i += kCount<V>) {
    strays |= Bits(Load<V>(offsets + i) !=
                   Load<V>(&kIota<uint64_t>[i]) * step + start)
              << i;
  }
  return (strays & mask) == 0;
}

// Checks addresses that are in an array of `T`s, and looks in each chunk for a
// rule that they follow.
template <typename T>
bool CheckLanes(Block& block, const Op& op, const Request& request,
                const Window& window, const T* bases, Access& access) {
  using V = Vec<T>;
  constexpr size_t kWide = kLanesOf<uint64_t>;
  AccessScratch& scratch = block.scratch();
  const LaneMask& active = block.active();
  const uint64_t chunks = block.flow().active_chunks();
  const uint64_t bias = op.immediate - window.origin;
  // The first lane's address is valid, and stands in for those of idle lanes.
  const V valid = Splat<V>(bases[FirstActiveLane(block)]);
  V lowest = valid;
  V highest = valid;
  V differences = {};
  for (size_t chunk : SetBits(chunks)) {
    const size_t first = chunk * kChunkLanes;
    const uint32_t mask = active.chunk(chunk);
#pragma GCC unroll 8
    for (size_t i = 0; i < kChunkLanes; i += kCount<V>) {
      V some = Load<V>(bases + first + i);
      if (mask != kWholeChunk) some = Select(mask >> i, some, valid);
      lowest = some < lowest ? some : lowest;
      highest = some > highest ? some : highest;
      differences |= some ^ valid;
    }
#pragma GCC unroll 8
    for (size_t i = first; i < first + kChunkLanes; i += kWide) {
      Store(&scratch.offsets[i],
            To<uint64_t>(Load<Vec<T, kWide>>(bases + i)) + bias);
    }
  }
  T low = valid[0];
  T high = valid[0];
#pragma GCC unroll 16
  for (size_t i = 0; i < kCount<V>; ++i) {
    low = std::min<T>(low, lowest[i]);
    high = std::max<T>(high, highest[i]);
  }
  const uint64_t size = request.size;
  const uint64_t low_bits = request.alignment - 1;
  const uint64_t spread = static_cast<uint64_t>(high) - low;
  if (spread >= window.size ||
      !Holds(window, request, low + op.immediate, spread) ||
      ((low + op.immediate) & low_bits) != 0 ||
      Bits((differences & static_cast<T>(low_bits)) != 0) != 0) {
    return false;
  }

  Piece* piece = scratch.pieces.data();
  for (size_t chunk : SetBits(chunks)) {
    const uint32_t mask = active.chunk(chunk);
    const uint64_t* offsets = &scratch.offsets[chunk * kChunkLanes];
    const size_t leader = std::countr_zero(mask);
    piece->first_lane = chunk * kChunkLanes;
    piece->mask = mask;
    piece->offset = offsets[leader] - leader * size;
    piece->step = Piece::Step::kNext;
    if (!Follows(offsets, mask, piece->offset, size)) {
      piece->offset = offsets[leader];
      piece->step = Follows(offsets, mask, piece->offset, 0)
                        ? Piece::Step::kSame
                        : Piece::Step::kScattered;
    }
    ++piece;
  }
  DescribeLanes(block, access);
  access.pieces = {scratch.pieces.data(), piece};
  access.offsets = scratch.offsets.data();
  access.affine = nullptr;
  access.begin = low + bias;
  access.end = high + bias + size;
  return true;
}

template <typename T>
MGPU_INLINE const Window* PlanLanes(Block& block, const Op& op,
                                    const Request& request, Access& access) {
  const T* bases = block.Read<T>(op.a);
  const uint32_t first = FirstActiveLane(block);
  const uint64_t address = bases[first] + op.immediate;
  const Window* window = &block.memory().Guess(*request.site);
  if (!Holds(*window, request, address, 0)) {
    window = block.memory().Find(op, request, first, address);
    if (window == nullptr || window->kind == Window::Kind::kStack)
      return nullptr;
  }
  return CheckLanes(block, op, request, *window, bases, access) ? window
                                                                : nullptr;
}

[[gnu::noinline]] const Window* PlanByLane(Block& block, const Op& op,
                                           const Request& request,
                                           Access& access) {
  return block[op.a].width == Width::k32
             ? PlanLanes<int32_t>(block, op, request, access)
             : PlanLanes<uint64_t>(block, op, request, access);
}

// Lists steps of 0 or of one access.
struct PieceLister {
  MGPU_INLINE void Stepping(size_t first_lane, uint32_t mask, uint64_t offset,
                            uint64_t step) {
    *next++ = {offset, static_cast<uint16_t>(first_lane),
               static_cast<uint16_t>(mask),
               step == 0 ? Piece::Step::kSame : Piece::Step::kNext};
  }
  Piece* next;
};

const Window* Plan(Block& block, const Op& op, const Request& request,
                   Access& access) {
  AccessScratch& scratch = block.scratch();
  Affine offsets;
  Range spread;
  if (!FindAffineAddress(block, op, request, offsets, spread)) {
    return PlanByLane(block, op, request, access);
  }
  const Window* window = CheckAffine(block, op, request, offsets, spread);
  if (window == nullptr) return nullptr;
  offsets.base -= window->origin;
  const BlockShape& shape = block.shape();
  const bool linear = shape.IsLinear(offsets);
  const uint64_t step = linear ? shape.LinearStep(offsets) : offsets.x;
  if ((step == 0 || step == request.size) &&
      (linear || shape.segments.size() <= scratch.pieces.size())) {
    PieceLister lister = {scratch.pieces.data()};
    VisitAffine(block, offsets, lister);
    access.pieces = {scratch.pieces.data(), lister.next};
  } else {
    PlanByLane(block, op, request, access);
  }
  DescribeAffine(block, request, offsets, spread, access);
  return window;
}
