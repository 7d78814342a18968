// The image's health check: healthcheck.mjs HEALTHZ_URL STATE_DIR
// It never reads the config, which may be broken while the gateway runs on with the last good one.
import { isServing } from "../dist/src/ledger/process-lock.js";

const PATIENCE_MS = 10_000;
const [url, stateDir] = process.argv.slice(2);

async function examine() {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS) });
    const body = await response.text();
    // Any other 503 is a chat outage, a vanished store or a rejected config. A restart would mend none of them,
    // and with a rejected config the gateway would not come back.
    const needsRestart = /"(?:stalled|ledger_newer)":true/.test(body);
    return [[200, 503].includes(response.status) && !needsRestart, `${response.status} ${body}`];
  } catch (error) {
    if (error.cause?.code !== "ECONNREFUSED") return [false, `No answer from ${url}: ${error.message}`];
    // Without an http section nothing listens. A gateway that should listen and cannot, exits.
    return isServing(stateDir) ? [true, "Running, without HTTP."] : [false, `No gateway runs on ${stateDir}.`];
  }
}

const [isHealthy, detail] = await examine();
console.log(detail);
process.exitCode = isHealthy ? 0 : 1;
