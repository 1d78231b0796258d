// The source of the images in this folder, which CUDA 13.0 made as follows:
//   F="-fatbin -gencode arch=compute_80,code=compute_80"
//   nvcc $F --no-compress fill.cu -o plain.fatbin
//   nvcc $F --compress-mode=speed fill.cu -o lz4.fatbin
//   nvcc $F --compress-mode=size -gencode
//   arch=compute_90,code=[sm_90,compute_90] \
//     -gencode arch=compute_90a,code=compute_90a \
//     -gencode arch=compute_100,code=compute_100 fill.cu -o zstd.fatbin
//   nvcc -fatbin -gencode arch=compute_80,code=sm_80 fill.cu -o
//   cubin_only.fatbin nvcc -cubin -arch=sm_80 fill.cu -o fill.cubin
extern "C" __global__ void fill(int* out) { out[threadIdx.x] = 7; }
