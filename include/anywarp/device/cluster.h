// What sm_90 added for device code. Every launch here has clusters of one block, and starts after the one before it.
#pragma once

static __ANYWARP_DEVICE void cudaGridDependencySynchronize() {}
static __ANYWARP_DEVICE void cudaTriggerProgrammaticLaunchCompletion() {}

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
static __ANYWARP_DEVICE unsigned __clusterDimIsSpecified() { return 0; }
static __ANYWARP_DEVICE dim3 __clusterDim() { return dim3(1, 1, 1); }
static __ANYWARP_DEVICE dim3 __clusterRelativeBlockIdx() { return dim3(0, 0, 0); }
static __ANYWARP_DEVICE dim3 __clusterGridDimInClusters() { return gridDim; }
static __ANYWARP_DEVICE dim3 __clusterIdx() { return blockIdx; }
static __ANYWARP_DEVICE unsigned __clusterRelativeBlockRank() { return 0; }
static __ANYWARP_DEVICE unsigned __clusterSizeInBlocks() { return 1; }
static __ANYWARP_DEVICE unsigned __isClusterShared(const void *address) { return __nvvm_isspacep_shared(address); }
static __ANYWARP_DEVICE unsigned __isCtaShared(const void *address) { return __nvvm_isspacep_shared(address); }

static __ANYWARP_DEVICE void __cluster_barrier_arrive() { __asm__ volatile("barrier.cluster.arrive;" ::: "memory"); }
static __ANYWARP_DEVICE void __cluster_barrier_arrive_relaxed() { __asm__ volatile("barrier.cluster.arrive.relaxed;"); }
static __ANYWARP_DEVICE void __cluster_barrier_wait() { __asm__ volatile("barrier.cluster.wait;" ::: "memory"); }
static __ANYWARP_DEVICE void __threadfence_cluster() { __threadfence_block(); }
#endif
