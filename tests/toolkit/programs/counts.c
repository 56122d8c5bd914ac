/* Its last three calls give a number where a status would pass for a result. */
#include <errno.h>
#include <stdio.h>

int ncclGetVersion(int*), ncclTeamRankToWorld(void);
long cuFileReadv(void), cuFileWritev(void);

int main(void) {
  int version = 0;
  const int code = ncclGetVersion(&version);
  const int rank = ncclTeamRankToWorld();
  const long written = cuFileWritev();
  errno = EINTR;
  const long read = cuFileReadv();
  printf("%d %d %d %ld %ld%s\n", code, version, rank, written, read,
         read < 0 && errno != ENOSYS ? " for another reason" : "");
  return 0;
}
