// The microphone, as blocks of 16-bit mono PCM.

const LOWEST_RATE = 16000; // what the scorer hears; at 48 kHz, half an hour would pass the upload limit
const FLUSH_PATIENCE_MS = 500;
// These are made for calls. They gate soft sounds, which would then count as pauses.
const UNPROCESSED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };

const ADVICE = {
  NotAllowedError:
    "The microphone is blocked for this page. Allow it from the icon beside the address, then try again.",
  NotFoundError: "No microphone was found. Plug one in, then try again.",
  NotReadableError: "The microphone did not start. Close any other program that uses it, then try again.",
};

export function microphoneAdvice(error) {
  if (!isSecureContext) return "Browsers allow the microphone only on https pages and on localhost.";
  return ADVICE[error.name] ?? `Recording could not start: ${error.message}`;
}

/**
 * Resolves to `{sampleRate, close}`. `onblock` gets each Int16Array, the last before `close()` resolves.
 * `onlost` is called if the device goes away. Call this from a click: Safari starts sound nowhere else.
 */
export async function openMicrophone({ onblock, onlost }) {
  const context = new AudioContext();
  let stream;
  const release = () => {
    for (const track of stream?.getTracks() ?? []) track.stop();
    context.close();
  };
  try {
    stream = await navigator.mediaDevices.getUserMedia({ audio: UNPROCESSED });
    await context.audioWorklet.addModule(new URL("capture-worklet.js", import.meta.url));
  } catch (error) {
    release();
    throw error;
  }

  const step = Math.max(Math.floor(context.sampleRate / LOWEST_RATE), 1);
  const mono = { channelCount: 1, channelCountMode: "explicit" };
  const capture = new AudioWorkletNode(context, "fluentia-capture", { ...mono, processorOptions: { step } });
  let finish;
  const finished = new Promise((resolve) => (finish = resolve)).then(() => {
    capture.port.onmessage = null;
    release();
  });
  capture.port.onmessage = ({ data: { block, isLast } }) => {
    if (block.length) onblock(block);
    if (isLast) finish();
  };
  stream.getAudioTracks()[0].addEventListener("ended", onlost);
  context.createMediaStreamSource(stream).connect(capture).connect(context.destination); // it outputs silence

  function close() {
    capture.port.postMessage("flush");
    setTimeout(finish, FLUSH_PATIENCE_MS); // a phone call suspends the audio thread
    return finished;
  }
  return { sampleRate: Math.round(context.sampleRate / step), close };
}
