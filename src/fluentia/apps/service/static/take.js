// One recording from the microphone. Every block is kept here, whatever becomes of the stream.

import { WAV_HEADER_BYTES, wavFile } from "./audio-data.js";
import { LiveStream } from "./live-stream.js";
import { openMicrophone } from "./microphone.js";

/**
 * Resolves, once sound is coming in, to `stop`. That resolves to `{file, stream, lengthS}`.
 * The take never passes `limits()`, and `onblock` gets each block, the take's length and its greatest length.
 */
export async function startTake(request, { limits, onblock, onprogress, onstreamlost, onmicrophonelost }) {
  const blocks = [];
  let sampleCount = 0;
  const microphone = await openMicrophone({
    onlost: onmicrophonelost,
    onblock(whole) {
      const { longestS, mostBytes } = limits();
      const fitting = (mostBytes - WAV_HEADER_BYTES) / whole.BYTES_PER_ELEMENT;
      const mostSamples = Math.floor(Math.min(longestS * microphone.sampleRate, fitting));
      const block = whole.subarray(0, Math.max(mostSamples - sampleCount, 0));
      blocks.push(block);
      sampleCount += block.length;
      if (block.length) stream.send(block);
      onblock(block, sampleCount / microphone.sampleRate, mostSamples / microphone.sampleRate);
    },
  });
  const stream = new LiveStream(request, microphone.sampleRate, { onprogress, onlost: onstreamlost });
  // A phone that locks its screen turns the microphone off.
  const wakeLock = navigator.wakeLock?.request("screen").catch(() => null);

  return async function stop() {
    wakeLock?.then((lock) => lock?.release());
    await microphone.close();
    return {
      file: wavFile(blocks, microphone.sampleRate),
      stream,
      lengthS: sampleCount / microphone.sampleRate,
    };
  };
}
