/* A number type for kissfft that is a vector, so that it transforms several rows at once. */
#ifndef TH_CPU_FOURIER_LANES_HPP
#define TH_CPU_FOURIER_LANES_HPP

#include <complex>

/* Each level of instruction set gets its own types, and so its own copies of the templates. */
namespace {

/* The length of the plan that this thread is making. */
thread_local double planned_length;

template <typename Number, int lanes>
struct Lanes {
  static constexpr int count = lanes;
  typedef Number Real;
  typedef Real Vector __attribute__((vector_size(count * sizeof(Real))));
  Vector all;

  Lanes(double value = 0) : all(Real(value) - Vector{}) {}
  Lanes &operator+=(const Lanes &other) { return all += other.all, *this; }
  Lanes &operator-=(const Lanes &other) { return all -= other.all, *this; }
  Lanes &operator*=(const Lanes &other) { return all *= other.all, *this; }
  friend Lanes operator+(Lanes a, const Lanes &b) { return a += b; }
  friend Lanes operator-(Lanes a, const Lanes &b) { return a -= b; }
  friend Lanes operator*(Lanes a, const Lanes &b) { return a *= b; }
  friend Lanes operator/(Lanes a, const Lanes &b) { return a.all /= b.all, a; }
  friend Lanes operator-(Lanes a) { return a.all = -a.all, a; }
};

}  // namespace

/* kissfft makes its twiddle factors by these qualified names, and they are alike in every lane. */
namespace std {

template <typename Real, int count>
Lanes<Real, count> acos(const Lanes<Real, count> &x) {
  return acos(double(x.all[0]));
}

/* The angle is a whole number of steps, and finding that number undoes its rounding. */
template <typename Real, int count>
complex<Lanes<Real, count>> exp(const complex<Lanes<Real, count>> &imaginary) {
  const double step = 2 * M_PI / planned_length;
  const double angle = round(imaginary.imag().all[0] / step) * step;
  return {cos(angle), sin(angle)};
}

}  // namespace std

#endif
