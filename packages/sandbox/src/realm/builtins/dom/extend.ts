/** Adds methods and accessors to classes, or replaces theirs. */
export function extend<Instance>(classes: { prototype: Instance }[], members: object & ThisType<Instance>): void {
  for (const [name, descriptor] of Object.entries(Object.getOwnPropertyDescriptors(members))) {
    for (const { prototype } of classes) Object.defineProperty(prototype, name, { ...descriptor, enumerable: false });
  }
}
