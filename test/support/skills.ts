export function skillMd(name: string, instructions = `Instructions of ${name}.`) {
  return `---\nname: ${name}\ndescription: About ${name}.\n---\n\n${instructions}\n`;
}

export function evalsJson(...evals: object[]) {
  return JSON.stringify({ evals: evals.map((entry, at) => ({ id: at + 1, ...entry })) });
}
