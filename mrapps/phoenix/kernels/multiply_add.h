// Adds the products of 16-bit lanes to 32-bit lanes. Only the total of `sum` and `odd` is defined.
// Highway includes this once for each instruction set, so it has no guard.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kernels::HWY_NAMESPACE {

template <class Wide, class Shorts, class Ints>
HWY_INLINE void multiply_add(Wide wide, Shorts a, Shorts b, Ints& sum, [[maybe_unused]] Ints& odd) {
  namespace hn = hwy::HWY_NAMESPACE;
#if HWY_MAJOR * 10000 + HWY_MINOR * 100 + HWY_PATCH >= 10002
  sum = hn::ReorderWidenMulAccumulate(wide, a, b, sum, odd);
#else  // Ubuntu 22.04's Highway has no such operation.
  const hn::DFromV<Shorts> narrow;
  std::int16_t left[HWY_MAX_BYTES], right[HWY_MAX_BYTES];
  std::int32_t products[HWY_MAX_BYTES] = {};
  hn::StoreU(a, narrow, left);
  hn::StoreU(b, narrow, right);
  for (std::size_t at = 0; at < hn::Lanes(narrow); ++at) products[at / 2] += left[at] * right[at];
  sum = hn::Add(sum, hn::LoadU(wide, products));
#endif
}

}  // namespace kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
