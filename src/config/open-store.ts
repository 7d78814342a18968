import { FileStore } from "../skills/file-store.js";
import { FolderStore } from "../skills/folder-store.js";
import type { SkillStore } from "../skills/store.js";
import type { StoreConfig } from "./store.js";
import { rootOfFiles, type StoreFolder } from "./store-lookup.js";

export function skillStoreOf(
  store: StoreFolder & { pendingDir: string } & Partial<Pick<StoreConfig, "host" | "ignore">>,
): SkillStore {
  return store.files
    ? new FileStore(rootOfFiles(store), store.files, store.pendingDir, store.kinds ?? [])
    : new FolderStore(store.dir, store.pendingDir, store.host, store.ignore);
}
