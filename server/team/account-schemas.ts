import { z } from "zod";
import { MAX_NAME_LENGTH, MAX_PASSWORD_LENGTH, MIN_PASSWORD_LENGTH } from "@/server/core/team/account";

export const nameSchema = z.string().trim().min(1, "Give a name.").max(MAX_NAME_LENGTH);
export const emailSchema = z.string().trim().toLowerCase().max(254).pipe(z.email("Give an email address."));
export const passwordSchema = z
  .string()
  .min(MIN_PASSWORD_LENGTH, `Use at least ${MIN_PASSWORD_LENGTH} characters.`)
  .max(MAX_PASSWORD_LENGTH, `Use at most ${MAX_PASSWORD_LENGTH} characters.`);
