// One recording from the microphone. Every block is kept here, whatever becomes of the stream.

import { wavFile } from "./audio-data.js";
import { LiveStream } from "./live-stream.js";
import { openMicrophone } from "./microphone.js";

/** Resolves, once sound is coming in, to `stop`. That resolves to `{file, stream, lengthS}`. */
export async function startTake(request, { onblock, onprogress, onstreamlost, onmicrophonelost }) {
  const blocks = [];
  let sampleCount = 0;
  const microphone = await openMicrophone({
    onlost: onmicrophonelost,
    onblock(block) {
      blocks.push(block);
      sampleCount += block.length;
      stream.send(block);
      onblock(block, sampleCount / microphone.sampleRate);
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
