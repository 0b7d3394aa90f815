// A recording's two other forms: a WAV file to send and play, and peaks to draw.

export const WAV_HEADER_BYTES = 44;
const PEAKS_PER_S = 50;
const DRAWING_RATE = 8000; // enough for a picture, and light on a phone's memory

/** `blocks` are Int16Arrays. */
export function wavFile(blocks, sampleRate) {
  const bytes = blocks.reduce((total, block) => total + block.byteLength, 0);
  const [pcm, channels, sampleBytes] = [1, 1, 2];
  const parts = [
    ...["RIFF", Uint32Array.of(36 + bytes), "WAVE"],
    ...["fmt ", Uint32Array.of(16), Uint16Array.of(pcm, channels)],
    ...[Uint32Array.of(sampleRate, sampleRate * sampleBytes), Uint16Array.of(sampleBytes, 8 * sampleBytes)],
    ...["data", Uint32Array.of(bytes), ...blocks],
  ];
  return new File(parts, "recording.wav", { type: "audio/wav" });
}

/** Null for a format that the service reads but this browser does not. */
export async function waveformOf(file) {
  const context = new OfflineAudioContext(1, 1, DRAWING_RATE);
  const sound = await file
    .arrayBuffer()
    .then((bytes) => context.decodeAudioData(bytes))
    .catch(() => null);
  if (!sound) return null;
  const frameLength = DRAWING_RATE / PEAKS_PER_S;
  const peaks = new Float32Array(Math.ceil(sound.length / frameLength));
  for (let channel = 0; channel < sound.numberOfChannels; channel++) {
    const samples = sound.getChannelData(channel);
    for (let frame = 0; frame < peaks.length; frame++) {
      const part = samples.subarray(frame * frameLength, (frame + 1) * frameLength);
      peaks[frame] = Math.max(peaks[frame], peakOf(part));
    }
  }
  return { peaks, perSecond: PEAKS_PER_S };
}

export function peakOf(samples) {
  let peak = 0;
  for (let index = 0; index < samples.length; index++) peak = Math.max(peak, Math.abs(samples[index]));
  return peak;
}
