// The command's bundle runs from a code cache, and so cannot call import(). It requires this file, which can. That
// keeps the console and its libraries out of the bundle that every other command reads.
const load = (): Promise<typeof import("./index.js")> => import("./index.js");

export = load;
