// Preloaded, it makes every file system one without locks.

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

namespace {

constexpr int kGetOfdLock = 36, kWaitForOfdLock = 38;

int refused() {
  errno = ENOSYS;
  return -1;
}

}  // namespace

extern "C" int flock(int /*descriptor*/, int /*operation*/) { return refused(); }

extern "C" int fcntl(int descriptor, int command, void* argument) {
  if (command >= kGetOfdLock && command <= kWaitForOfdLock) return refused();
  return static_cast<int>(syscall(SYS_fcntl, descriptor, command, argument));
}
