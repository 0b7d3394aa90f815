// Runs on the audio thread: turns the microphone's samples into blocks of 16-bit PCM at a lower rate.

const BLOCK_S = 0.1;
const TAPS_PER_STEP = 32;
const CUTOFF = 0.47; // of the new rate: what lies above half of it would fold back into the speech

/** A windowed sinc, for keeping one sample in `step`. */
function lowPass(step) {
  if (step === 1) return [1];
  const reach = (TAPS_PER_STEP * step) / 2;
  const taps = Float32Array.from({ length: 2 * reach + 1 }, (_, index) => {
    const phase = (2 * Math.PI * CUTOFF * (index - reach)) / step;
    const hamming = 0.54 + 0.46 * Math.cos((Math.PI * (index - reach)) / reach);
    return hamming * (phase ? Math.sin(phase) / phase : 1);
  });
  const sum = taps.reduce((total, tap) => total + tap);
  return taps.map((tap) => tap / sum);
}

class Capture extends AudioWorkletProcessor {
  #step;
  #taps;
  #recent; // a ring, as long as the filter
  #seen = 0;
  #block;
  #filled = 0;

  constructor({ processorOptions: { step } }) {
    super();
    this.#step = step;
    this.#taps = lowPass(step);
    this.#recent = new Float32Array(this.#taps.length);
    this.#block = new Int16Array(Math.round((BLOCK_S * sampleRate) / step));
    this.port.onmessage = () => this.#send(true);
  }

  process([[samples = []]]) {
    for (const sample of samples) {
      this.#recent[this.#seen++ % this.#recent.length] = sample;
      if (this.#seen % this.#step) continue;
      this.#block[this.#filled++] = Math.max(-32768, Math.min(Math.round(32768 * this.#filtered()), 32767));
      if (this.#filled === this.#block.length) this.#send(false);
    }
    return true;
  }

  #filtered() {
    const { length } = this.#taps;
    let sum = 0;
    for (let tap = 0; tap < length; tap++) sum += this.#taps[tap] * this.#recent[(this.#seen + tap) % length];
    return sum;
  }

  #send(isLast) {
    this.port.postMessage({ block: this.#block.slice(0, this.#filled), isLast });
    this.#filled = 0;
  }
}

registerProcessor("fluentia-capture", Capture);
