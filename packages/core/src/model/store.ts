/** One request's hold on a run. */
export interface RunLease {
  /** Unique to the request. */
  readonly holder: string;
  /** How long a claim outlives its last `claim` or `write`, should the holder die. */
  readonly leaseMs: number;
  /** How long the run is kept once nobody holds it. A run that is held must not expire. */
  readonly ttlMs: number;
}

/** Where runs are kept. A run is a set of text fields. Each method is atomic, and rejects while the store is down. */
export interface RunStore {
  /** Takes the run and gives its fields, or none for a new key. `"busy"` while another holder has it. */
  claim(key: string, lease: RunLease): Promise<Record<string, string> | "busy">;
  /** Sets these fields and renews the claim. False, with nothing set, if the claim is no longer this holder's. */
  write(key: string, lease: RunLease, fields: Record<string, string>): Promise<boolean>;
  /** Gives up the claim, if it is still this holder's. */
  release(key: string, lease: RunLease): Promise<void>;
}
