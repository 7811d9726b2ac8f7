#include "shadow_pool.hpp"

#include "options.hpp"

#include <shadow.hpp>

#include <cstddef>
#include <memory>

namespace carve::detail {

cudaError_t make_pool(const device_mailbox& mail, cudaStream_t stream, checker::pool*& made) {
  using checker::pool;
  const auto attribute = [&](cudaDeviceAttr which) {
    int value = 0;
    cudaDeviceGetAttribute(&value, which, mail.device);
    return static_cast<std::uint32_t>(value);
  };
  const auto fresh = std::make_unique<pool>();
  fresh->mail = mail.page;
  fresh->deadlock_ticks = current_options().deadlock_ticks;
  fresh->unit_bytes =
      checker::unit_bytes_for({attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor),
                               attribute(cudaDevAttrMaxThreadsPerMultiProcessor),
                               attribute(cudaDevAttrMaxBlocksPerMultiprocessor)});
  // Before Hopper, a block's addresses start at 0 whatever is reserved.
  if (attribute(cudaDevAttrComputeCapabilityMajor) >= 9)
    fresh->first_address = attribute(cudaDevAttrReservedSharedMemoryPerBlock);

  // With less, blocks wait for each other's shadows.
  const std::size_t region_bytes = std::size_t{pool::units_per_region} * fresh->unit_bytes;
  std::size_t free = 0;
  std::size_t total = 0;
  if (const cudaError_t error = cudaMemGetInfo(&free, &total)) return error;
  fresh->regions = smaller<std::size_t>(
      checker::regions_for(attribute(cudaDevAttrMultiProcessorCount), fresh->unit_bytes),
      free / 2 / region_bytes + 1);

  constexpr std::size_t head = round_up(sizeof(pool), alignof(checker::shadow));
  void* memory = nullptr;
  if (const cudaError_t error = cudaMalloc(&memory, head + fresh->regions * region_bytes))
    return error;
  made = static_cast<pool*>(memory);
  fresh->memory = static_cast<char*>(memory) + head;
  return cudaMemcpyAsync(made, fresh.get(), sizeof(pool), cudaMemcpyHostToDevice, stream);
}

}  // namespace carve::detail
