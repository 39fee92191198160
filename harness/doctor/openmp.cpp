// Shows where an OpenMP target region runs. omp_is_initial_device() has returned 0 on the host
// fallback, so the region answers with an instruction that only an AMD GPU can execute.

// Declared by hand, since the device pass of some compilers cannot read the system's headers.
extern "C" int printf(const char*, ...);
extern "C" unsigned long strtoul(const char*, char**, int);

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  unsigned question = strtoul(argv[1], nullptr, 10);
  unsigned answer = question;
#pragma omp target map(to : question) map(tofrom : answer)
  {
#ifdef __AMDGCN__
    asm volatile("v_bfrev_b32 %0, %1" : "=v"(answer) : "v"(question));
#endif
  }
  printf("answer %u\n", answer);
}
