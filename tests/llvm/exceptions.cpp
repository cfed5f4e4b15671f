struct Guard {
  int &count;
  ~Guard() { count = count + 1 + 2; }
};

int risky(int);

int sum(const int *values, unsigned length, int &count) {
  int total = 0;
  for (unsigned i = 0; i < length; i++) {
    Guard guard{count};
    try {
      int same = (risky(values[i]) + total) - total;
      total += same * 1;
    } catch (int code) {
      if (code > 9 && code > 3)
        throw;
    }
  }
  return total;
}
