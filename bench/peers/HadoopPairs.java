import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.WritableComparator;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Partitioner;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;

/** The pairs workload on Hadoop's local runner. A key is one long, compared in its stored form. */
public class HadoopPairs {
  static int first(LongWritable key) {
    return (int) (key.get() >> 32);
  }

  public static class Parse extends Mapper<LongWritable, Text, LongWritable, NullWritable> {
    private final LongWritable key = new LongWritable();

    @Override
    protected void map(LongWritable offset, Text text, Context context)
        throws IOException, InterruptedException {
      String line = text.toString();
      int gap = line.indexOf(' ');
      long first = Integer.parseInt(line, 0, gap, 10);
      long second = Integer.parseInt(line, gap + 1, line.length(), 10);
      key.set(first << 32 | (second - Integer.MIN_VALUE));
      context.write(key, NullWritable.get());
    }
  }

  public static class PartByFirst extends Partitioner<LongWritable, NullWritable> {
    @Override
    public int getPartition(LongWritable key, NullWritable value, int parts) {
      return Math.abs(first(key) % parts);
    }
  }

  public static class GroupByFirst extends WritableComparator {
    public GroupByFirst() {
      super(LongWritable.class);
    }

    @Override
    public int compare(byte[] a, int aStart, int aSize, byte[] b, int bStart, int bSize) {
      return Integer.compare(readInt(a, aStart), readInt(b, bStart));
    }
  }

  public static class Print extends Reducer<LongWritable, NullWritable, Text, NullWritable> {
    private final Text rule = new Text("-".repeat(48));
    private final Text line = new Text();

    @Override
    protected void reduce(LongWritable key, Iterable<NullWritable> values, Context context)
        throws IOException, InterruptedException {
      context.write(rule, NullWritable.get());
      for (NullWritable value : values) {
        line.set(first(key) + "\t" + ((int) key.get() + Integer.MIN_VALUE));
        context.write(line, value);
      }
    }
  }

  public static void main(String[] arguments) throws Exception {
    Configuration settings = new Configuration();
    settings.set("hadoop.tmp.dir", System.getenv("TMPDIR"));
    settings.set("mapreduce.jobtracker.staging.root.dir", System.getenv("TMPDIR"));
    settings.setInt("mapreduce.local.map.tasks.maximum", 2);
    settings.setInt("mapreduce.local.reduce.tasks.maximum", 2);
    settings.setInt("mapreduce.task.io.sort.mb", 256);
    settings.setInt("mapreduce.client.completion.pollinterval", 100);
    settings.setInt("mapreduce.client.progressmonitor.pollinterval", 100);
    Job job = Job.getInstance(settings);
    job.setMapperClass(Parse.class);
    job.setMapOutputKeyClass(LongWritable.class);
    job.setMapOutputValueClass(NullWritable.class);
    job.setPartitionerClass(PartByFirst.class);
    job.setGroupingComparatorClass(GroupByFirst.class);
    job.setReducerClass(Print.class);
    job.setNumReduceTasks(2);
    FileInputFormat.addInputPath(job, new Path(arguments[0]));
    FileOutputFormat.setOutputPath(job, new Path(arguments[1]));
    System.exit(job.waitForCompletion(false) ? 0 : 1);
  }
}
