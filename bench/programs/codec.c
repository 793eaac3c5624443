/* Encodes and decodes a made-up tune with Opus, as speech and as music. Usage: opus SEED ROUNDS */
#include <opus.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { RATE = 48000, FRAME = 960, CHANNELS = 2, FRAMES = 200 };

typedef struct tune {
  unsigned state;
  float pitch, phase, volume, noise;
} tune;

static float uniform(tune *t) {
  t->state = t->state * 1664525 + 1013904223;
  return (float)(t->state >> 8) / (1 << 24);
}

/* Plucked notes of random pitch, some of them breathy. */
static void play(tune *t, float *samples) {
  if (uniform(t) < 0.1F)
    *t = (tune){t->state, (90 + 600 * uniform(t)) / RATE, 0, 0.5F, uniform(t) < 0.3F ? 1 : 0.02F};
  for (int i = 0; i < FRAME * CHANNELS; i += CHANNELS) {
    t->phase += t->pitch - (t->phase > 1 ? 1.0F : 0.0F);
    t->volume *= 0.9999F;
    samples[i] = t->volume * (t->phase - 0.5F + t->noise * (uniform(t) - 0.5F));
    samples[i + 1] = 0.6F * samples[i] + 0.01F * (uniform(t) - 0.5F);
  }
}

static long transcode(tune *t, int application, int bits_per_second) {
  OpusEncoder *encoder = opus_encoder_create(RATE, CHANNELS, application, NULL);
  OpusDecoder *decoder = opus_decoder_create(RATE, CHANNELS, NULL);
  if (!encoder || !decoder || opus_encoder_ctl(encoder, OPUS_SET_BITRATE(bits_per_second)))
    exit(1);
  long sum = 0;
  for (int i = 0; i < FRAMES; i++) {
    float samples[FRAME * CHANNELS];
    unsigned char packet[1500];
    play(t, samples);
    int size = opus_encode_float(encoder, samples, FRAME, packet, sizeof packet);
    if (size < 0 || opus_decode_float(decoder, packet, size, samples, FRAME, 0) != FRAME)
      exit(1);
    sum += size + lrintf(1000 * samples[i]);
  }
  opus_encoder_destroy(encoder);
  opus_decoder_destroy(decoder);
  return sum;
}

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  int seed = (int)strtol(argv[1], NULL, 10);
  tune t = {.state = (unsigned)seed};
  long sum = 0;
  for (long round = strtol(argv[2], NULL, 10); round > 0; round--) {
    sum += transcode(&t, OPUS_APPLICATION_VOIP, 16000 + 4000 * seed);
    sum += transcode(&t, OPUS_APPLICATION_AUDIO, 64000 + 32000 * seed);
  }
  printf("%ld\n", sum);
}
