/* Fourier transforms of rows through kissfft. Only its C++ header offers doubles and vectors,
 * which is why this file is not C. */
#include "cpu/fourier/rows.h"

#include <memory>
#include <new>

#include "cpu/fourier/lanes.hpp"

#include <kissfft/kissfft.hh>

namespace {

#ifdef __AVX2__
constexpr int VECTOR_BYTES = 32;
#else
constexpr int VECTOR_BYTES = 16;
#endif
/* Longer transforms leave the cache when rows go together, and their plans are too big to keep. */
constexpr int64_t LONGEST_SHORT = 1 << 14;

/* kissfft takes time in proportion to the length times its largest prime factor. */
bool has_small_factors(int64_t length) {
  for (int64_t factor = 2; factor <= 31; factor++) {
    while (length % factor == 0) {
      length /= factor;
    }
  }
  return length == 1;
}

int64_t room_for_convolution(int64_t length) {
  int64_t room = 1;
  while (room < 2 * length - 1) {
    room *= 2;
  }
  return room;
}

/* The forward transform of several rows of any length. One with a large prime factor is done as a
 * convolution with a chirp (Bluestein's method), which keeps it at n log n. */
template <typename Number>
struct Plan {
  typedef std::complex<Number> Complex;
  int64_t length, room;
  kissfft<Number> library;
  std::vector<Complex> signal, spectrum, chirp, filter;
  std::vector<std::complex<double>>
      turns; /* exp(-pi i k / length), once a real signal needs them. */

  explicit Plan(int64_t wanted)
      : length(wanted),
        room(has_small_factors(wanted) ? wanted : room_for_convolution(wanted)),
        library((planned_length = double(room), room), false),
        signal(room),
        spectrum(room) {
    if (room == length) {
      return;
    }
    chirp.resize(length);
    filter.resize(room);
    for (int64_t k = 0; k < length; k++) {
      const double angle = M_PI * double(k * k % (2 * length)) / double(length);
      chirp[k] = Complex(std::cos(angle), -std::sin(angle));
      signal[k] = signal[(room - k) % room] = std::conj(chirp[k]) * Number(1 / double(room));
    }
    library.transform(signal.data(), filter.data());
  }

  /* From the first `length` of the signal to those of the spectrum. */
  void run() {
    if (room != length) {
      for (int64_t k = 0; k < room; k++) {
        signal[k] = k < length ? signal[k] * chirp[k] : Complex();
      }
      library.transform(signal.data(), spectrum.data());
      for (int64_t k = 0; k < room; k++) {
        signal[k] = std::conj(spectrum[k] * filter[k]);
      }
    }
    library.transform(signal.data(), spectrum.data());
    for (int64_t k = 0; room != length && k < length; k++) {
      spectrum[k] = std::conj(spectrum[k]) * chirp[k];
    }
  }
};

/* The same element of several rows. */
template <typename Number, typename Element>
struct Rows {
  Element *first;
  int64_t step;

  Number get(int64_t at) const {
    Number value;
    for (int row = 0; row < Number::count; row++) {
      value.all[row] = typename Number::Real(first[row * step + at]);
    }
    return value;
  }

  void put(int64_t at, const Number &value) const {
    for (int row = 0; row < Number::count; row++) {
      first[row * step + at] = Element(value.all[row]);
    }
  }
};

/* A real signal of even length is transformed as half as many complex numbers. */
bool is_halved(const th_fourier_task &task) {
  return task.real && !task.inverse && task.length % 2 == 0;
}

/* An inverse is the conjugate of the forward transform of the conjugate. */
template <typename Number, typename Element>
void read_signal(Plan<Number> &plan, const th_fourier_task &task,
                 Rows<Number, const Element> from) {
  if (!task.inverse && (!task.real || is_halved(task))) {
    for (int64_t k = 0; k < plan.length; k++) {
      plan.signal[k] = {from.get(2 * k), from.get(2 * k + 1)};
    }
    return;
  }
  for (int64_t k = 0; k < plan.length; k++) {
    if (task.inverse) {
      const int64_t own = task.real && 2 * k > plan.length ? plan.length - k : k;
      const bool given = 2 * own < task.source_step;
      const bool is_real = task.real && (own == 0 || 2 * own == plan.length);
      const Number imaginary = given && !is_real ? from.get(2 * own + 1) : 0;
      plan.signal[k] = {given ? from.get(2 * own) : 0, own == k ? -imaginary : imaginary};
    } else {
      plan.signal[k] = from.get(k);
    }
  }
}

/* Parts the spectra of the even and the odd samples, and joins them into that of the whole. */
template <typename Number, typename Element>
void write_halved(Plan<Number> &plan, Rows<Number, Element> to) {
  for (int64_t k = int64_t(plan.turns.size()); 2 * k <= plan.length; k++) {
    plan.turns.push_back(std::polar(0.5, -M_PI * double(k) / double(plan.length)));
  }
  for (int64_t k = 0; 2 * k <= plan.length; k++) {
    const auto &own = plan.spectrum[k];
    const auto mirrored = std::conj(plan.spectrum[k > 0 ? plan.length - k : 0]);
    const auto even = (own + mirrored) * Number(0.5);
    const auto odd =
        (own - mirrored) * std::complex<Number>(plan.turns[k].imag(), -plan.turns[k].real());
    to.put(2 * (plan.length - k), even.real() - odd.real());
    to.put(2 * (plan.length - k) + 1, odd.imag() - even.imag());
    to.put(2 * k, even.real() + odd.real());
    to.put(2 * k + 1, even.imag() + odd.imag());
  }
}

template <typename Number, typename Element>
void write_spectrum(const Plan<Number> &plan, const th_fourier_task &task,
                    Rows<Number, Element> to) {
  const double scale = task.inverse ? 1 / double(task.length) : 1;
  const int64_t parts = task.inverse && task.real ? 1 : 2;
  for (int64_t k = 0; k < task.result_step / parts; k++) {
    to.put(parts * k, plan.spectrum[k].real() * scale);
    if (parts == 2) {
      to.put(2 * k + 1, plan.spectrum[k].imag() * (task.inverse ? -scale : scale));
    }
  }
}

/* Transforms the rows from `first` to before `end`, as many at a time as a Number has lanes. */
template <typename Number, typename Element>
void transform(const th_fourier_task &task, int64_t first, int64_t end) {
  static thread_local std::unique_ptr<Plan<Number>> kept;
  const int64_t length = is_halved(task) ? task.length / 2 : task.length;
  if (first == end) {
    return;
  }
  std::unique_ptr<Plan<Number>> plan = std::move(kept);
  if (!plan || plan->length != length) {
    plan = std::make_unique<Plan<Number>>(length);
  }
  for (int64_t row = first; row < end; row += Number::count) {
    const Rows<Number, Element> to = {
        reinterpret_cast<Element *>(task.result) + row * task.result_step, task.result_step};
    read_signal<Number, Element>(
        *plan, task,
        {reinterpret_cast<const Element *>(task.source) + row * task.source_step,
         task.source_step});
    plan->run();
    is_halved(task) ? write_halved(*plan, to) : write_spectrum(*plan, task, to);
  }
  if (plan->room <= LONGEST_SHORT) {
    kept = std::move(plan);
  }
}

template <typename Element>
void transform_all(const th_fourier_task &task) {
  constexpr int lanes = VECTOR_BYTES / sizeof(Element);
  const int64_t together = task.rows / lanes * lanes;
  if (task.length > LONGEST_SHORT) {
    transform<Lanes<double, 1>, Element>(task, 0, task.rows);
  } else {
    transform<Lanes<Element, lanes>, Element>(task, 0, together);
    transform<Lanes<Element, 1>, Element>(task, together, task.rows);
  }
}

}  // namespace

bool TH_FOURIER_ROWS(const th_fourier_task *task) {
  try {
    task->type == TH_FLOAT ? transform_all<float>(*task) : transform_all<double>(*task);
    return true;
  } catch (const std::bad_alloc &) {
    return false;
  }
}
