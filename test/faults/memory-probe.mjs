// Loaded into serve. At SIGUSR2 it prints how much memory is in use once the garbage is gone.
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { isMainThread } from "node:worker_threads";

const inMiB = (bytes) => Math.round((bytes / 2 ** 20) * 10) / 10;

if (isMainThread) {
  setFlagsFromString("--expose-gc");
  const collectGarbage = runInNewContext("gc");
  process.on("SIGUSR2", () => {
    collectGarbage();
    const { rss, heapUsed } = process.memoryUsage();
    const peak = process.resourceUsage().maxRSS * 1024;
    const handles = process.getActiveResourcesInfo().length;
    console.log(JSON.stringify({ rss: inMiB(rss), heap: inMiB(heapUsed), peak: inMiB(peak), handles }));
  });
}
