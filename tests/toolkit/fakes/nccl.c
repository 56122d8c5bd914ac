int ncclGetVersion(int* version) {
  *version = MAJOR * 10000 + 100;
  return 0;
}

int ncclTeamRankToWorld(void) {
  return 7;
}
