// The class page's requests. Addresses are relative, so that it works under a proxy's path prefix.

import { sentence } from "./wording.js";

const MOST_WAITS = 5;

export class RequestError extends Error {
  /** `status` is the HTTP status, or 0 if there was no answer. */
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  /** The service has judged what was sent, so sending it again would not help. */
  get isFinal() {
    return [413, 415, 422].includes(this.status);
  }
}

/** A GET if there is no body. Resolves to the response, and waits its turn while the service is busy. */
export async function request(path, { body, key, signal } = {}) {
  // A key with other characters is wrong, and no header could carry it.
  if (key && !/^[!-~]+$/.test(key)) throw new RequestError(401, "That key was not accepted.");
  const options = { method: body ? "POST" : "GET", body, signal, headers: key ? { "X-API-Key": key } : {} };
  for (let waits = 0; ; waits++) {
    const response = await fetch(path, options).catch(() => null);
    if (!response) throw new RequestError(0, "The service cannot be reached, or the file has moved.");
    if (response.ok) return response;
    const waitS = Number(response.headers.get("Retry-After"));
    if (waitS && waits < MOST_WAITS) {
      await new Promise((resolve) => setTimeout(resolve, 1000 * Math.min(waitS, 10)));
    } else if (response.status === 401) {
      throw new RequestError(
        401,
        key ? "That key was not accepted." : "This service needs a key. Enter it above.",
      );
    } else {
      const answer = await response.json().catch(() => null); // a proxy's error page is not JSON
      const reason = answer?.reason ?? `the service answered with status ${response.status}`;
      throw new RequestError(response.status, sentence(String(reason)));
    }
  }
}

export async function requestJson(path, options) {
  const response = await request(path, options);
  return response
    .json()
    .catch(() => Promise.reject(new RequestError(0, "The service's answer was cut off.")));
}
