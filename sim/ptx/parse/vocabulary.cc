#include "sim/ptx/parse/vocabulary.h"

#include <cstddef>
#include <string_view>

namespace mgpu::sim::ptx {
namespace {

// Each list has a space before and after every word.
constexpr std::string_view kOpcodes =
    " abs activemask add addc alloca and applypriority atom bar barrier bfe "
    "bfi bfind bmsk bra brev brkpt brx call clusterlaunchcontrol clz cnot "
    "copysign cos cp createpolicy cvt cvta discard div dp2a dp4a elect ex2 "
    "exit fence fma fns getctarank griddepcontrol isspacep istypep ld "
    "ldmatrix ldu lg2 lop3 mad mad24 madc mapa match max mbarrier membar min "
    "mma mov movmatrix mul mul24 multimem nanosleep neg not or pmevent popc "
    "prefetch prefetchu prmt rcp red redux rem ret rsqrt sad selp set "
    "setmaxnreg setp shf shfl shl shr sin slct sqrt st stackrestore stacksave "
    "stmatrix sub subc suld suq sured sust szext tanh tcgen05 tensormap testp "
    "tex tld4 trap txq vote wgmma wmma xor ";

constexpr std::string_view kVideoOpcodes =
    " vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 vmad vmax "
    "vmax2 vmax4 vmin vmin2 vmin4 vset vset2 vset4 vshl vshr vsub vsub2 vsub4 ";

constexpr std::string_view kVectorRegisters =
    " %tid %ntid %ctaid %nctaid %clusterid %nclusterid %cluster_ctaid "
    "%cluster_nctaid ";

constexpr std::string_view kScalarRegisters =
    " %laneid %warpid %nwarpid %smid %nsmid %gridid %is_explicit_cluster "
    "%cluster_ctarank %cluster_nctarank %lanemask_eq %lanemask_le "
    "%lanemask_lt %lanemask_ge %lanemask_gt %clock %clock_hi %clock64 "
    "%globaltimer %globaltimer_lo %globaltimer_hi %total_smem_size "
    "%aggr_smem_size %dynamic_smem_size %current_graph_exec "
    "%reserved_smem_offset_begin %reserved_smem_offset_end "
    "%reserved_smem_offset_cap %reserved_smem_offset_0 "
    "%reserved_smem_offset_1 %pm0 %pm1 %pm2 %pm3 %pm4 %pm5 %pm6 %pm7 %pm0_64 "
    "%pm1_64 %pm2_64 %pm3_64 %pm4_64 %pm5_64 %pm6_64 %pm7_64 %envreg0 "
    "%envreg1 %envreg2 %envreg3 %envreg4 %envreg5 %envreg6 %envreg7 %envreg8 "
    "%envreg9 %envreg10 %envreg11 %envreg12 %envreg13 %envreg14 %envreg15 "
    "%envreg16 %envreg17 %envreg18 %envreg19 %envreg20 %envreg21 %envreg22 "
    "%envreg23 %envreg24 %envreg25 %envreg26 %envreg27 %envreg28 %envreg29 "
    "%envreg30 %envreg31 ";

bool Lists(std::string_view list, std::string_view word) {
  if (word.empty()) return false;
  for (size_t at = list.find(word); at != std::string_view::npos;
       at = list.find(word, at + 1)) {
    if (list[at - 1] == ' ' && list[at + word.size()] == ' ') return true;
  }
  return false;
}

}  // namespace

bool IsOpcode(std::string_view word) {
  return Lists(kOpcodes, word) || IsVideoOpcode(word);
}

bool IsVideoOpcode(std::string_view word) {
  return word.starts_with('v') && Lists(kVideoOpcodes, word);
}

bool IsSpecialRegister(std::string_view word) {
  const size_t dot = word.find('.');
  if (dot == std::string_view::npos) {
    return Lists(kScalarRegisters, word) || Lists(kVectorRegisters, word);
  }
  return Lists(kVectorRegisters, word.substr(0, dot)) &&
         Lists(" x y z w r g b a ", word.substr(dot + 1));
}

bool IsSpecialVector(std::string_view name) {
  return Lists(kVectorRegisters, name);
}

Type SpecialRegisterType(std::string_view word) {
  if (word == "%is_explicit_cluster") return Type::kPred;
  return word.ends_with("64") ||
                 Lists(" %globaltimer %gridid %current_graph_exec ", word)
             ? Type::kU64
             : Type::kU32;
}

}  // namespace mgpu::sim::ptx
