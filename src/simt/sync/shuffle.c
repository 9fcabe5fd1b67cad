/* shfl. Its rows are the result, the predicate, the value, the lane or distance, and the segment mask and
 * clamp. */
#include "members.h"

#include "os/compiler.h"
#include "simt/lanes.h"
#include "simt/misuse.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

ALWAYS_INLINE void permute(uint32_t *out, const uint32_t *values, const uint32_t *sources) {
#ifdef __AVX2__
    /* The low three bits of a source pick an element of each vector, and the next two pick among the vectors.
     */
    for (unsigned lane = 0; lane < WARP_SIZE; lane += 8) {
        __m256i source = _mm256_loadu_si256((const __m256i *)(sources + lane));
        __m256 picks[4];
        for (size_t i = 0; i < 4; i++)
            picks[i] = _mm256_permutevar8x32_ps(_mm256_loadu_ps((const float *)values + 8 * i), source);
        __m256 is_odd = (__m256)_mm256_slli_epi32(source, 28),
               is_high = (__m256)_mm256_slli_epi32(source, 27);
        __m256 low = _mm256_blendv_ps(picks[0], picks[1], is_odd),
               high = _mm256_blendv_ps(picks[2], picks[3], is_odd);
        _mm256_storeu_ps((float *)out + lane, _mm256_blendv_ps(low, high, is_high));
    }
#else
    FOR_ALL_LANES(lane)
        out[lane] = values[sources[lane]];
#endif
}

typedef enum { SHUFFLE_UP, SHUFFLE_DOWN, SHUFFLE_BUTTERFLY, SHUFFLE_INDEX } shuffle_mode;

/* A source must be among `lanes`, and in its reader's mask. Only the forms with .sync have a sixth operand.
 */
ALWAYS_INLINE void check_sources(simt_warp *warp, const simt_op *op, const char *registers, uint32_t lanes,
                                 const uint32_t *sources) {
    const uint32_t *masks = ROW(const uint32_t, 5);
    uint32_t unmasked = op->instruction->operand_count > 5 ? 0 : ALL_LANES, readers = 0;
    FOR_ALL_LANES(lane) {
        uint32_t present = ((masks[lane] | unmasked) & lanes) | lane_bit(lane);
        readers |= lane_bit(lane) & ((present >> sources[lane] & 1) - 1);
    }
    readers &= lanes;
    if (readers)
        simt_misuse_shuffle(warp, op, readers, sources[first_lane(readers)]);
}

ALWAYS_INLINE bool shuffle(const simt_op *op, char *registers, uint32_t lanes, simt_warp *warp,
                           shuffle_mode mode) {
    const uint32_t *values = ROW(uint32_t, 2), *distances = ROW(uint32_t, 3), *limits = ROW(uint32_t, 4);
    uint32_t sources[WARP_SIZE], results[WARP_SIZE], in_range = 0;
    FOR_ALL_LANES(lane) {
        int32_t self = (int32_t)lane, distance = (int32_t)(distances[lane] & 31),
                segment = (int32_t)(limits[lane] >> 8 & 31);
        int32_t bound = (self & segment) | ((int32_t)limits[lane] & 31 & ~segment);
        int32_t source = mode == SHUFFLE_UP          ? self - distance
                         : mode == SHUFFLE_DOWN      ? self + distance
                         : mode == SHUFFLE_BUTTERFLY ? self ^ distance
                                                     : (self & segment) | (distance & ~segment);
        bool is_in_range = mode == SHUFFLE_UP ? source >= bound : source <= bound;
        sources[lane] = (uint32_t)(is_in_range ? source : self);
        in_range |= lane_bit(lane) & -(uint32_t)is_in_range;
    }
    if (UNLIKELY(warp->is_observed && warp->block->launch->observes_shuffles))
        check_sources(warp, op, registers, lanes, sources);
    /* A lane that does not take part gives 0. Its row may hold a value from an earlier block. */
    uint32_t offered[WARP_SIZE];
    FOR_ALL_LANES(lane)
        offered[lane] = values[lane] & lane_mask32(lanes, lane);
    permute(results, offered, sources);
    store_row32(ROW(uint32_t, 0), results, lanes);
    store_predicate(ROW(uint32_t, 1), in_range, lanes);
    return true;
}

#define DEFINE_SHUFFLE(name, mode)                                                                           \
    static bool name(const simt_op *op, char *registers, uint32_t lanes, simt_warp *warp) {                  \
        return shuffle(op, registers, lanes, warp, mode);                                                    \
    }
DEFINE_SHUFFLE(shuffle_up, SHUFFLE_UP)
DEFINE_SHUFFLE(shuffle_down, SHUFFLE_DOWN)
DEFINE_SHUFFLE(shuffle_butterfly, SHUFFLE_BUTTERFLY)
DEFINE_SHUFFLE(shuffle_index, SHUFFLE_INDEX)

SIMT_HOT_SELECTOR(shuffle) {
    const ptx_opcode *opcode = op->instruction->opcode;
    simt_handler handler = PTX_HAS(opcode, up)     ? shuffle_up
                           : PTX_HAS(opcode, down) ? shuffle_down
                           : PTX_HAS(opcode, bfly) ? shuffle_butterfly
                                                   : shuffle_index;
    simt_wait_for_members(op, handler, true);
}
