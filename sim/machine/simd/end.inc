// Ends what begin.inc began.

#if defined(MGPU_VECTOR_TARGET) && defined(__clang__)
#pragma clang attribute pop
#elif defined(MGPU_VECTOR_TARGET)
#pragma GCC pop_options
#endif
