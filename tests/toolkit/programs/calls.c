/* Calls the libraries in fakes/. Its first call comes from a constructor, or from many threads. */
#include <cuhitch/cuhitch.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

int cusparseGetProperty(int, int*), cusparseLateArrival(void), cudnnCreate(void**);
int cusparseWeigh(long, long, long, long, long, long, long, long, long, double, double, double,
                  double, double, double, double, double, double);
const char* cusparseGetErrorString(int);
int cublasGetProperty(int, int*), cublasUndeclared(void), cuptiGetResultString(int, const char**);
float cublasSasum(int, const float*, int);
size_t cudnnGetVersion(void);
void cudnnGetLastErrorString(char*, size_t);
const int* nppGetLibVersion(void);

enum { thread_count = 16 };
static pthread_barrier_t start;
static int early_major;

#ifdef FROM_A_CONSTRUCTOR
__attribute__((constructor)) static void ask_early(void) {
  cusparseGetProperty(0, &early_major);
}
#endif

static void* weigh(void* sum) {
  pthread_barrier_wait(&start);
  *(int*)sum = cusparseWeigh(1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7, 8, 9);
  return NULL;
}

static void weigh_at_once(void) {
  pthread_t threads[thread_count];
  int sums[thread_count];
  pthread_barrier_init(&start, NULL, thread_count);
  for (int i = 0; i < thread_count; ++i) pthread_create(&threads[i], NULL, weigh, &sums[i]);
  for (int i = 0; i < thread_count; ++i) pthread_join(threads[i], NULL);
  for (int i = 0; i < thread_count; ++i) printf("%d ", sums[i]);
}

static void read_results_of_each_kind(void) {
  char buffer[12] = "";
  const char* text = NULL;
  void* handle = NULL;
  cudnnGetLastErrorString(buffer, sizeof buffer);
  const int code = cuptiGetResultString(0, &text);
  printf("%d|%zu|%s|%d|%.11s|%d", cudnnCreate(&handle), cudnnGetVersion(), buffer, code, text,
         *nppGetLibVersion());
}

int main(int count, char** words) {
  const char* task = count > 1 ? words[1] : "";
  int major = 0;
  int code = 0;
  if (strcmp(task, "threads") == 0) weigh_at_once();
  if (strcmp(task, "kinds") == 0) read_results_of_each_kind();
  if (strcmp(task, "early") == 0) printf("%d", early_major);
  if (strcmp(task, "sum") == 0) printf("%g", cublasSasum(1, &(float){2}, 1));
  if (strcmp(task, "late") == 0) printf("%d", cusparseLateArrival());
  if (strcmp(task, "sparse") == 0) {
    code = cusparseGetProperty(0, &major);
    printf("%d %d %s", code, major, cusparseGetErrorString(code));
  }
  if (strcmp(task, "blas") == 0) {
    code = cublasGetProperty(0, &major);
    printf("%d %d %d", code, major, cublasUndeclared());
  }
  printf("\n%s\n", cuhitch_last_error());
  return 0;
}
