// Records what agents do to a board, as a log that boardwatch opens.
//
// Save this file as boardwatch_recorder.mjs and add three lines to your program:
//
//     import { Recorder } from "./boardwatch_recorder.mjs";
//     const recorder = new Recorder("run.jsonl");
//     recorder.write(writer, field, value); // in your write()
//
// To have lost writes proved, also pass { base }, or call recorder.read() where agents read.

import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { appendFileSync, closeSync, openSync, readSync, statSync, writeSync } from "node:fs";
import { resolve } from "node:path";

const MAX_DEPTH = 250; // boardwatch reads 256 levels, the line itself included.

/**
 * @typedef {object} WriteOptions
 * @property {"set" | "append" | "add" | "merge" | "reduce" | "delete"} [op]
 * @property {number} [base] The version the writer had read.
 * @property {number} [version] The version this write made.
 * @property {boolean | "pending" | null} [accepted] False if the board refused the write.
 * @property {number | string} [superstep] Shared by writes that ran in parallel.
 * @property {unknown} [result] With "reduce": the field's value afterwards.
 * @property {string} [note]
 */

/** Appends one run to a log, and never throws. Each process or worker thread that makes one records a run of its own. */
export class Recorder {
  #path;
  #clock;
  #seq = 0;
  /** @type {string | undefined} */
  #run;
  #warned = false;

  /**
   * @param {string} path
   * @param {(() => unknown) | null} [clock] Gives each entry's time; null leaves times out.
   */
  constructor(path, clock = () => new Date()) {
    this.#path = resolve(path);
    this.#clock = clock;
  }

  /**
   * Names the fields, once and first: ["a", "b"], or { a: { reducer: "append", owner: "me" } }.
   * @param {string[] | Record<string, { reducer?: string, owner?: string | string[] }>} fields
   */
  declare(fields) {
    this.#append(json({ fields }), false);
  }

  /**
   * @param {string} writer
   * @param {string} field
   * @param {unknown} value
   * @param {WriteOptions} [options]
   */
  write(writer, field, value, options) {
    const { accepted, note, ...more } = options ?? {};
    const entry = { writer: name(writer), field: name(field), ...(more.op === "delete" ? {} : { value }) };
    this.#entry(entry, { ...more, accepted: accepted === "pending" ? accepted : (accepted ?? true) ? undefined : false }, note);
  }

  /**
   * @param {string} writer
   * @param {string | null} [field] With none, the writer read the whole board.
   * @param {{ note?: string }} [options]
   */
  read(writer, field, options) {
    this.#entry({ writer: name(writer), op: "read" }, field == null ? {} : { field: name(field) }, options?.note);
  }

  /**
   * @param {string} writer
   * @param {string} to
   * @param {unknown} message
   * @param {{ note?: string }} [options]
   */
  message(writer, to, message, options) {
    this.#entry({ writer: name(writer), to: name(to), message }, {}, options?.note);
  }

  /**
   * @param {object} entry
   * @param {object} optional
   * @param {string | undefined} note
   */
  #entry(entry, optional, note) {
    const members = Object.entries({ ts: this.#clock?.(), ...optional, seq: undefined, note });
    this.#append(json({ ...entry, ...Object.fromEntries(members.filter(([, value]) => value !== undefined)) }), true);
  }

  /**
   * @param {string} members
   * @param {boolean} numbered
   */
  #append(members, numbered) {
    const seq = numbered ? `"seq": ${++this.#seq}, ` : "";
    try {
      const last = lastByte(this.#path);
      // A name keeps this run apart from those already in the file.
      this.#run ??= last ? `"run": "${new Date().toISOString().slice(0, 19)}Z-${randomBytes(3).toString("hex")}", ` : "";
      appendFileSync(this.#path, `${"\n".includes(last) ? "" : "\n"}{${seq}${this.#run}${members.slice(1)}\n`);
    } catch (error) {
      if (this.#warned) return;
      this.#warned = true;
      try {
        writeSync(2, `boardwatch: entries are missing from ${this.#path}: ${error}\n`);
      } catch {
        // Standard error is closed too: there is nobody left to tell.
      }
    }
  }
}

/** @param {string} path */
function lastByte(path) {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size === 0) return "";
  const [log, byte] = [openSync(path, "r"), Buffer.alloc(1)];
  try {
    return byte.toString("latin1", 0, readSync(log, byte, 0, 1, stats.size - 1));
  } finally {
    closeSync(log);
  }
}

/**
 * @param {unknown} key
 * @param {unknown[]} [parents]
 * @returns {string}
 */
function name(key, parents) {
  const text = json(key, parents);
  return text.startsWith('"') ? JSON.parse(text) : text;
}

/**
 * Any value as JSON. What JSON cannot hold becomes text that describes it.
 * @param {unknown} value
 * @param {unknown[]} parents
 * @returns {string}
 */
function json(value, parents = []) {
  if (value === undefined || value === null) return "null";
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "symbol") return json(value.toString());
  if (typeof value === "function") return '"<function>"';
  if (typeof value !== "object") return String(value); // boardwatch reads NaN, and integers of any length.
  if (parents.includes(value)) return '"<cycle>"';
  if (parents.length > MAX_DEPTH) return '"<nested too deeply>"';
  const inside = [...parents, value];
  try {
    const plain = "toJSON" in value && typeof value.toJSON === "function" ? value.toJSON() : value;
    if (plain !== value) return json(plain, inside);
    if (value instanceof Error || value instanceof RegExp) return json(String(value));
    if (Array.isArray(value) || value instanceof Set) {
      return `[${Array.from(value, (item) => json(item, inside)).join(", ")}]`;
    }
    /** @type {Map<string, string>} */
    const members = new Map();
    for (const [key, item] of value instanceof Map ? value : Object.entries(value)) {
      let unique = name(key, inside);
      while (members.has(unique)) unique += "'"; // In a Map, 1 and "1" are different keys.
      members.set(unique, json(item, inside));
    }
    return `{${Array.from(members, ([key, item]) => `${json(key)}: ${item}`).join(", ")}}`;
  } catch {
    return '"<unreadable object>"';
  }
}
