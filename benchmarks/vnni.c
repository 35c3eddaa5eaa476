/* Faster Q8_0 and F16 matrix products for the engine on one thread of a CPU with AVX-512 VNNI.
 *
 *   cc -O3 -march=native -shared -fPIC vnni.c -o vnni.so && export LD_PRELOAD=$PWD/vnni.so
 *
 * It takes the place of llama.cpp's llamafile_sgemm. The sums are the same but for the order of their
 * rounding. It keeps a second copy of the weights until the process ends, so it is for benchmarks only.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <immintrin.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))
#define EACH(i, n) _Pragma("GCC unroll 16") for (int i = 0; i < (n); i++)
enum { F32 = 0, F16 = 1, Q8_0 = 8, SLOTS = 8191, SAMPLE = 512 };

typedef struct { uint16_t scale; int8_t q[32]; } Block;
/* One block of 16 rows, as unsigned bytes, four of each row at a time. */
typedef struct { uint8_t q[8][16][4]; uint16_t scale[16]; } Panel;
typedef struct { float scale; int32_t offset; } Extra;
static struct { const void *of; int64_t m, k; char sample[SAMPLE]; Panel *panels; } cache[SLOTS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static const Panel *panels_of(const Block *a, int64_t m, int64_t k) {
    pthread_mutex_lock(&lock);
    size_t at = (uintptr_t)a % SLOTS;
    while (cache[at].of && cache[at].of != a) at = (at + 1) % SLOTS;
    const Block *middle = a + m * k / 2; /* Another model may have been loaded at the same address. */
    if (cache[at].m != m || cache[at].k != k || memcmp(cache[at].sample, middle, SAMPLE)) {
        Panel *p = cache[at].panels = realloc(cache[at].panels, m / 16 * k * sizeof(Panel));
        cache[at].of = a, cache[at].m = m, cache[at].k = k;
        memcpy(cache[at].sample, middle, SAMPLE);
        for (int64_t i = 0; i < m; i++)
            for (int64_t l = 0; l < k; l++) {
                Panel *to = p + (i / 32 * k + l) * 2 + i / 16 % 2;
                to->scale[i % 16] = a[i * k + l].scale;
                EACH(b, 32) to->q[b / 4][i % 16][b % 4] = a[i * k + l].q[b] ^ 0x80;
            }
    }
    pthread_mutex_unlock(&lock);
    return cache[at].panels;
}

INLINE void q8_tile(int n, const Panel *p, int64_t k, const Block *b, int64_t ldb, const Extra *e, float *c, int64_t ldc) {
    __m512 sum[6][2];
    EACH(j, n) EACH(r, 2) sum[j][r] = _mm512_setzero_ps();
    for (int64_t l = 0; l < k; l++, p += 2) {
        __m512i dot[6][2];
        EACH(j, n) dot[j][0] = dot[j][1] = _mm512_set1_epi32(e[j * k + l].offset);
        EACH(s, 8) {
            __m512i w[2] = {_mm512_loadu_si512(p[0].q[s]), _mm512_loadu_si512(p[1].q[s])};
            EACH(r, 2) _mm_prefetch(p[4 + r].q[s], _MM_HINT_T1);
            EACH(j, n) {
                int32_t four;
                memcpy(&four, b[j * ldb + l].q + 4 * s, 4);
                EACH(r, 2) dot[j][r] = _mm512_dpbusd_epi32(dot[j][r], w[r], _mm512_set1_epi32(four));
            }
        }
        EACH(r, 2) {
            __m512 scale = _mm512_cvtph_ps(_mm256_loadu_si256((const void *)p[r].scale));
            EACH(j, n) sum[j][r] += _mm512_cvtepi32_ps(dot[j][r]) * (scale * e[j * k + l].scale);
        }
    }
    EACH(j, n) EACH(r, 2) _mm512_storeu_ps(c + j * ldc + 16 * r, sum[j][r]);
}

static void q8(int64_t m, int64_t n, int64_t k, const Block *a, const Block *b, int64_t ldb, float *c, int64_t ldc) {
    const Panel *panels = panels_of(a, m, k);
    Extra *e = malloc(n * k * sizeof(Extra));
    for (int64_t j = 0; j < n; j++)
        for (int64_t l = 0; l < k; l++) {
            int32_t total = 0;
            for (int i = 0; i < 32; i++) total += b[j * ldb + l].q[i];
            e[j * k + l] = (Extra){_cvtsh_ss(b[j * ldb + l].scale), -128 * total};
        }
    for (int64_t i = 0; i < m; i += 32)
        for (int64_t j = 0; j < n; j += 6) switch (n - j < 6 ? n - j : 6) {
#define TILE(N) case N: q8_tile(N, panels + i / 16 * k, k, b + j * ldb, ldb, e + j * k, c + j * ldc + i, ldc); break;
            TILE(1) TILE(2) TILE(3) TILE(4) TILE(5) TILE(6)
        }
    free(e);
}

INLINE __m512 halves(const uint16_t *at) { return _mm512_cvtph_ps(_mm256_loadu_si256((const void *)at)); }

INLINE void f16_tile(int n, bool is_half, int64_t k, const uint16_t *a, int64_t lda, const void *b, int64_t from, int64_t ldb, float *c, int64_t ldc) {
    __m512 sum[4][4];
    EACH(j, n) EACH(r, 4) sum[j][r] = _mm512_setzero_ps();
    for (int64_t l = 0; l < k; l += 16) EACH(j, n) {
        int64_t at = from + j * ldb + l;
        __m512 x = is_half ? halves((const uint16_t *)b + at) : _mm512_loadu_ps((const float *)b + at);
        EACH(r, 4) sum[j][r] += halves(a + r * lda + l) * x;
    }
    EACH(j, n) {
        __m512 *s = sum[j], u = _mm512_unpacklo_ps(s[0], s[1]) + _mm512_unpackhi_ps(s[0], s[1]);
        __m512 v = _mm512_unpacklo_ps(s[2], s[3]) + _mm512_unpackhi_ps(s[2], s[3]);
        __m512 w = _mm512_shuffle_ps(u, v, 0x44) + _mm512_shuffle_ps(u, v, 0xEE);
        __m256 h = _mm512_castps512_ps256(w) + _mm512_extractf32x8_ps(w, 1);
        _mm_storeu_ps(c + j * ldc, _mm256_castps256_ps128(h) + _mm256_extractf128_ps(h, 1));
    }
}

bool llamafile_sgemm(const int *threads, int64_t m, int64_t n, int64_t k, const void *a, int64_t lda, const void *b,
                     int64_t ldb, void *out, int64_t ldc, int a_type, int b_type, int c_type) {
    float *c = out;
    bool can = threads[1] == 1 && c_type == F32;
    if (can && a_type == Q8_0 && b_type == Q8_0 && m % 32 == 0 && lda == k && m * k * sizeof(Block) > 2 * SAMPLE)
        return q8(m, n, k, a, b, ldb, c, ldc), true;
    if (can && a_type == F16 && b_type <= F16 && m % 4 == 0 && k % 16 == 0) {
        for (int64_t j = 0, width; j < n; j += width) {
            width = n - j >= 4 ? 4 : 1;
            for (int64_t i = 0; i < m; i += 4)
#define HALF(N, H) if (width == N && b_type == H) f16_tile(N, H, k, (const uint16_t *)a + i * lda, lda, b, j * ldb, ldb, c + j * ldc + i, ldc);
            { HALF(4, F16) HALF(4, F32) HALF(1, F16) HALF(1, F32) }
        }
        return true;
    }
    static typeof(&llamafile_sgemm) own;
    if (!own) {
        Dl_info caller;
        dladdr(__builtin_return_address(0), &caller);
        own = dlsym(dlopen(caller.dli_fname, RTLD_NOW | RTLD_NOLOAD), "llamafile_sgemm");
    }
    return own(threads, m, n, k, a, lda, b, ldb, out, ldc, a_type, b_type, c_type);
}
