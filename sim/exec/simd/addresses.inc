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
  for (const BlockShape::Segment& segment : block.shape().segments) {
    const uint32_t mask = block.active().chunk(segment.chunk) & segment.mask;
    if (mask == 0) continue;
    const uint64_t start =
        address.x * segment.x + address.y * segment.y + address.z * segment.z;
    const auto first =
        static_cast<int64_t>(start + address.x * std::countr_zero(mask));
    const auto last =
        static_cast<int64_t>(start + address.x * (std::bit_width(mask) - 1));
    range = {std::min({range.min, first, last}),
             std::max({range.max, first, last})};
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
    address = reg.affine;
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
  const Affine address_copy = address;
  Range spread_copy;
  const Window* window =
      FindAffineWindow(block, op, request, address_copy, spread_copy);
  spread = spread_copy;
  return window;
}

MGPU_INLINE void DescribeLanes(Block& block, Access& access) {
  access.lanes = &block.active();
  access.all_lanes = block.flow().complete();
}

MGPU_INLINE void DescribeAffine(Block& block, const Request& request,
                                const Affine& offsets, const Range& spread,
                                Access& access) {
  DescribeLanes(block, access);
  access.affine = &(block.scratch().affine = offsets);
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

// Visits every lane of the block.
template <typename Visitor>
MGPU_INLINE void VisitRows(const BlockShape& shape, const Affine& offsets,
                           Visitor& visitor) {
  const bool linear = shape.IsLinear(offsets);
  const size_t lanes = shape.lanes;
  const size_t length = linear ? lanes : shape.size.x;
  const size_t plane_lanes = linear ? lanes : length * shape.size.y;
  const uint64_t step = linear ? shape.LinearStep(offsets) : offsets.x;
  size_t first = 0;
  for (uint64_t plane = offsets.base; first < lanes; plane += offsets.z) {
    const size_t end = first + plane_lanes;
    for (uint64_t row = plane; first < end; first += length, row += offsets.y) {
      visitor.Row(first, length, row, step);
    }
  }
}

// Asks the processor for the cache lines of rows whose lanes are close
// together.
struct Prefetcher {
  static constexpr uint64_t kLineBytes = 64;

  MGPU_INLINE void Row(size_t /*first_lane*/, size_t count, uint64_t offset,
                       uint64_t step) const {
    if (step > kLineBytes) return;
    uint64_t at = 0;
    do {
      __builtin_prefetch(reinterpret_cast<const void*>(memory + offset + at));
      at += kLineBytes;
    } while (at < count * step);
  }
  uintptr_t memory;
};

// A block's rows are too many and too short for the processor to see where the
// next block's will be. But each instruction tends to advance by equal steps.
[[gnu::noinline]] void PrefetchAhead(Block& block, const Affine& offsets,
                                     uintptr_t memory) {
  Prefetcher prefetcher = {memory};
  VisitRows(block.shape(), offsets, prefetcher);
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

// Checks addresses that are in an array of `T`s, and looks in each chunk for a
// rule that they follow.
template <typename T>
bool CheckLanes(Block& block, const Op& op, const Request& request,
                const Window& window, const T* bases, Access& access) {
  using V = Vec<uint64_t>;
  constexpr size_t kLanes = kLanesOf<uint64_t>;
  AccessScratch& scratch = block.scratch();
  const uint64_t bias = op.immediate - window.origin;
  const uint64_t begin = window.begin - window.origin;
  const uint64_t room = window.size - request.size;
  const uint64_t origin = window.origin;
  const uint64_t low_bits = request.alignment - 1;
  const uint64_t size = request.size;
  const V steps = Load<V>(&kIota<uint64_t>) * size;
  const bool wants_hull = block.observer() != nullptr;
  V lowest = ~V{};
  V highest = {};
  Piece* piece = scratch.pieces.data();
  for (size_t chunk : SetBits(block.flow().active_chunks())) {
    const size_t first = chunk * kChunkLanes;
    const uint32_t mask = block.active().chunk(chunk);
    const size_t leader = std::countr_zero(mask);
    const uint64_t same = bases[first + leader] + bias;
    const uint64_t start = same - leader * size;
    uint32_t bad = 0;
    uint32_t not_same = 0;
    uint32_t not_next = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < kChunkLanes; i += kLanes) {
      const V offsets =
          To<uint64_t>(Load<Vec<T, kLanes>>(bases + first + i)) + bias;
      Store(&scratch.offsets[first + i], offsets);
      bad |= (Bits(offsets - begin > room) |
              Bits(((offsets + origin) & low_bits) != 0))
             << i;
      not_same |= Bits(offsets != same) << i;
      not_next |= Bits(offsets - steps != start + i * size) << i;
      if (wants_hull) {
        lowest = Select(mask >> i, offsets < lowest ? offsets : lowest, lowest);
        highest =
            Select(mask >> i, offsets > highest ? offsets : highest, highest);
      }
    }
    if ((bad & mask) != 0) return false;
    const Piece::Step step = (not_next & mask) == 0   ? Piece::Step::kNext
                             : (not_same & mask) == 0 ? Piece::Step::kSame
                                                      : Piece::Step::kScattered;
    *piece++ = {step == Piece::Step::kNext ? start : same,
                static_cast<uint16_t>(first), static_cast<uint16_t>(mask),
                step};
  }
  DescribeLanes(block, access);
  access.pieces = {scratch.pieces.data(), piece};
  access.offsets = scratch.offsets.data();
  access.affine = nullptr;
  access.begin = UINT64_MAX;
  access.end = 0;
  for (size_t i = 0; wants_hull && i < kLanes; ++i) {
    access.begin = std::min<uint64_t>(access.begin, lowest[i]);
    access.end = std::max<uint64_t>(access.end, highest[i] + size);
  }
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
