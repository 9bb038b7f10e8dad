export * from "./client.js";
export * from "./controls.js";
export * from "./entities.js";
export * from "./errors.js";
export * from "./motion.js";
export * from "./schema.js";
export * from "./transport.js";
export type * from "./values.js";
